// What a person can see on the page, as JSON. Sizes and times are the exact ones behind the text.
() => {
  const all = (selector, root = document) =>
    [...root.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const texts = (selector) => all(selector).map((node) => node.innerText);
  const exact = (node) => Number(node.querySelector("data")?.value ?? 0);
  const share = (node) => ({
    text: node.innerText,
    name: node.querySelector(".clipped").innerText,
    bytes: exact(node),
    isButton: node.firstChild.localName === "button",
  });
  const plot = (name) => Bokeh.index.roots.find((view) => view.model.name === name);
  const ns = (seconds) => Math.round(seconds * 1e9);
  const drawn = (name, glyph) =>
    plot(name)?.model.renderers.filter((renderer) => renderer.glyph.type === glyph) ?? [];
  const column = (name, glyph, field) =>
    drawn(name, glyph).flatMap((renderer) => [...renderer.data_source.data[field]]);

  // The times at which the canvas has a column of the largest band's colour.
  const painted = (view) => {
    const { canvas } = view.canvas_view.primary;
    const { bbox, x_scale } = view.frame;
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(bbox.left, bbox.top, bbox.width, bbox.height);
    const hex = getComputedStyle(document.body).getPropertyValue("--band-0");
    const [red, green, blue] = hex.match(/\w\w/g).map((part) => parseInt(part, 16));
    const heights = new Array(bbox.width).fill(0);
    for (let at = 0; at < data.length; at += 4) {
      const isBand = data[at] === red && data[at + 1] === green && data[at + 2] === blue;
      heights[(at / 4) % bbox.width] += isBand;
    }
    return heights.flatMap((height, x) => (height > 20 ? [ns(x_scale.invert(bbox.left + x))] : []));
  };

  const memory = plot("memory");
  const [bytes, time] = all("#moment-title data").map((node) => Number(node.value));
  return {
    title: document.title,
    text: document.body.innerText,
    elements: [...new Set([...document.querySelectorAll("body *")].map((node) => node.localName))].join(),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    focused: document.activeElement.title || document.activeElement.id,
    findings: texts(".finding"),
    processes: [...document.querySelectorAll("#process option")].map((option) => option.text),
    figures: Object.fromEntries(all("#figures div").map((node) => [node.firstChild.innerText, exact(node)])),
    moment: { title: texts("#moment-title").join(), notes: texts("#moment-notes").join(), bytes, time },
    advice: texts("#advice li").join(),
    pressed: texts(".choices [aria-pressed=true]").join(),
    chartBottom: Math.round((memory?.el.getBoundingClientRect().bottom ?? 0) + scrollY),
    legend: all("#legend li").map(share),
    modules: all("#modules li").map(share),
    filter: { conditions: texts(".condition").join(), bytes: all("#filtered").map(exact)[0] ?? 0 },
    found: {
      text: texts("#frames-found").join(),
      bytes: exact(document.querySelector("#frames-found")),
      frames: [...new Set(all("#flame .found").map((node) => node.title.split(/[ :]/)[0]))].join(),
    },
    flame: all("#flame button").map((node) => ({ text: node.title, bytes: Number(node.value), width: node.offsetWidth })),
    sites: all("#site-rows tr:has(.number)").map(({ cells }) => ({
      text: cells[0].innerText,
      module: cells[1].innerText,
      category: cells[2].innerText,
      peak: exact(cells[3]),
      end: exact(cells[4]),
      most: exact(cells[5]),
    })),
    tooltip: texts("#tooltip").join(),
    range: memory && { start: ns(memory.model.x_range.start), end: ns(memory.model.x_range.end) },
    painted: memory?.el.checkVisibility() ? painted(memory) : [],
    // The areas are drawn from the top down, so one that stands out of the last has a negative band.
    hasNegativeBand: column("memory", "Patches", "ys").some((ys, i, areas) =>
      ys.some((y, x) => y < (areas[i + 1]?.[x] ?? 0)),
    ),
    marks: column("memory", "Text", "text").join("\n"),
    failures: column("memory", "VSpan", "x").map(ns),
    samples: drawn("memory", "Scatter")[0]?.data_source.data.y,
    spans: column("lanes", "Text", "text").join("\n"),
  };
};
