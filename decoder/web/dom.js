// Elements are made here, and strings only ever become text nodes: no name is parsed as HTML.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "span.dim". Children that are null or false are left out. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

export function button(label, onclick) {
  return Object.assign(element("button", label), { type: "button", onclick });
}

export function swatch(colour) {
  const made = element("span.swatch");
  made.style.setProperty("--band", `var(${colour})`);
  return made;
}

/** The words in a search box, in lower case. */
export const searchWords = (id) => byId(id).value.toLowerCase().split(/\s+/).filter(Boolean);

/** If a button had the focus, the new one with the same text gets it, or else the first. */
export function replaceKeepingFocus(host, children) {
  const focused = host.contains(document.activeElement) && document.activeElement;
  host.replaceChildren(...children);
  if (!focused) return;
  const buttons = [...host.querySelectorAll("button")];
  (buttons.find((each) => each.textContent === focused.textContent) ?? buttons[0])?.focus();
}

/** A row of buttons, one for each [label, value]. */
export function showChoices(row, choices, chosen, choose) {
  replaceKeepingFocus(
    row,
    choices.map(([label, value]) => {
      const made = button(label, () => choose(value));
      made.setAttribute("aria-pressed", value === chosen);
      return made;
    }),
  );
}

/** Fills a <details> when it is first opened. */
export function disclosure(tag, summary, makeContents) {
  const made = element(tag, summary);
  made.addEventListener("toggle", () => made.append(...makeContents()), {
    once: true,
  });
  return made;
}

export function showTooltip(pointer, lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", line)));
  const gap = 14;
  tooltip.style.left = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  const fitsRight = pointer.x + gap + width < document.documentElement.clientWidth;
  tooltip.style.left = `${fitsRight ? pointer.x + gap : Math.max(0, pointer.x - gap - width)}px`;
  tooltip.style.top = `${Math.min(pointer.y + gap, innerHeight - height)}px`;
}
