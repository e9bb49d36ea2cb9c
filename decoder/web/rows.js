// The rows of the table of sites. Call stacks that read the same in it are one row.

const SHOWN_CALLERS = 3;

/** The frames that a site's row reads as: a library's line if there is one, and then the user's. */
export function framesOfRow({ stack }) {
  const { beneath, own } = stack;
  return [...(beneath ? [beneath] : []), ...own].slice(0, 1 + SHOWN_CALLERS);
}

function readingOf(site) {
  if (!site.stack) return site;
  const [first, ...callers] = framesOfRow(site);
  const labels = site.category ? [site.layer, site.category] : [site.library, site.kind];
  site.reading ??= [first.text, ...callers.map((caller) => caller.brief), ...labels].join("\n");
  return site.reading;
}

export const readsAs = (site, key) => readingOf(site) === key;

function sumOf(sites, column) {
  const sum = (field) => sites.reduce((total, site) => total + site[column][field], 0);
  return { bytes: sum("bytes"), blocks: sum("blocks") };
}

/**
 * The highest points of several sites do not add up, so that of a row comes from the chart's
 * states. It is exact if no state was thinned away and the chart follows all of the row's sites.
 */
function findHighestPoints(track, rows) {
  const { timeline } = track;
  const sums = new Map(
    rows.flatMap((row) => {
      const sum = { row, bytes: 0 };
      return row.sites.map((site) => [site, sum]);
    }),
  );
  const bySeries = [];
  const followed = new Set();
  const sumAt = (series) => {
    const site = track.siteOf(series);
    followed.add(site);
    return sums.get(site) ?? { row: {}, bytes: 0 };
  };
  for (let state = 1; state <= timeline.last; state++) {
    timeline.eachChange(state, (series, bytes) => {
      bySeries[series] ??= sumAt(series);
      bySeries[series].bytes += bytes;
    });
    timeline.eachChange(state, (series) => {
      const { row, bytes } = bySeries[series];
      row.mostBytes = Math.max(row.mostBytes, bytes);
    });
  }
  for (const row of rows) {
    row.isMostExact = !timeline.stretch && row.sites.every((site) => followed.has(site));
  }
}

/** A row has the members of its first site, with the figures of all its `sites`. */
export function rowsOf(track, sites) {
  const groups = new Map();
  for (const site of sites) {
    const key = readingOf(site);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(site);
  }
  const rows = [...groups].map(([key, group]) => {
    const [atPeak, atEnd, total] = ["atPeak", "atEnd", "total"].map((column) =>
      sumOf(group, column),
    );
    const mosts = group.map((site) => site.mostBytes ?? 0);
    const mostBytes = group[0].stack ? Math.max(atPeak.bytes, atEnd.bytes, ...mosts) : 0;
    return { ...group[0], key, sites: group, atPeak, atEnd, total, mostBytes, isMostExact: true };
  });
  const sums = rows.filter((row) => row.sites.length > 1);
  if (sums.length) findHighestPoints(track, sums);
  return rows;
}

/** Returns a test of whether some of the sites have no frame with the same key. */
function notSharedBy(sites, keyOf) {
  const counts = new Map();
  for (const { stack } of sites) {
    for (const key of new Set(stack.frames.map(keyOf))) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return (frame) => counts.get(keyOf(frame)) < sites.length;
}

/**
 * For each of a row's sites, the frames that tell it from the others, innermost first: one native
 * frame, and the innermost and the outermost of the rest. Of native frames, an operator of PyTorch
 * says more than the dispatcher around it.
 */
function tellingFrames(sites) {
  const isOwnPlace = notSharedBy(sites, (frame) => frame);
  const isOwnName = notSharedBy(sites, (frame) => frame.name);
  return sites.map(({ stack }) => {
    const own = stack.frames.filter(isOwnPlace);
    const natives = own.filter((frame) => frame.role === "native");
    const others = own.filter((frame) => frame.role !== "native");
    const operators = natives.filter(({ name }) => /^at::(_ops|native)::/.test(name));
    const native = operators.findLast(isOwnName) ?? operators.at(-1) ?? natives.at(-1);
    return [...new Set([native, others[0], others.at(-1)])].filter(Boolean);
  });
}

/** For each site, its frame where the stacks first part, going from the outermost inwards. */
function partingFrames(sites) {
  const frameAt = (depth) => sites.map(({ stack }) => stack.frames.at(-depth));
  let depth = 1;
  while (frameAt(depth).every((frame, _, [first]) => frame && frame === first)) depth++;
  return frameAt(depth).map((frame) => (frame ? [frame] : []));
}

/** The indices of the lists, grouped where the lists read the same. */
function alikeAmong(lists) {
  const groups = new Map();
  lists.forEach((frames, i) => {
    const text = frames.map((frame) => frame.text).join("\n");
    if (!groups.has(text)) groups.set(text, []);
    groups.get(text).push(i);
  });
  return [...groups.values()];
}

/** For each of a row's sites, a few frames that no other has in the same order, if there are any. */
export function differencesOf(sites) {
  let lists = tellingFrames(sites);
  if (alikeAmong(lists).length === 1) lists = partingFrames(sites);
  for (const indices of alikeAmong(lists)) {
    if (indices.length === 1 || indices.length === sites.length) continue;
    const more = differencesOf(indices.map((i) => sites[i]));
    indices.forEach((index, i) => {
      lists[index].push(...more[i]);
    });
  }
  return lists;
}
