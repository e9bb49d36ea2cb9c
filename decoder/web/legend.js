// The chart's legend: what each band holds at the chosen moment, and the way to filter by a band.

import { bandFor } from "./bands.js";
import { button, byId, element, replaceKeepingFocus, swatch } from "./dom.js";
import { shareText, sizeElement } from "./format.js";
import { bytesOf } from "./track.js";

const LARGEST_MODULES = 5;

function named(label) {
  const name = element("span.clipped", label);
  name.title = name.textContent;
  return name;
}

export function chooseBand(filter, grouping, { key, label, matches }) {
  if (matches) filter.toggle(grouping, { key, matches, label: named(label()).title });
}

function shareRow({ filter, holders }, grouping, band, bytes) {
  const parts = [
    band.colour ? swatch(band.colour) : "",
    named(band.label()),
    element("span.last", sizeElement(bytes)),
    element("span.share", bytes ? shareText(bytes, bytesOf(holders)) : ""),
  ];
  if (!band.matches) return element("li", element("div", ...parts));
  const made = button("", () => chooseBand(filter, grouping, band));
  made.append(...parts);
  made.ariaPressed = filter.keyOf(grouping) === band.key;
  return element("li", made);
}

function bytesBy(holders, keyOf) {
  const sums = new Map();
  for (const { site, bytes } of holders)
    sums.set(keyOf(site), (sums.get(keyOf(site)) ?? 0) + bytes);
  return sums;
}

/** The categories say what to change, and the modules where, so the two are shown together. */
function showLargestModules(view) {
  const { holders, filter, grouping } = view;
  const inModules = holders.filter(({ site }) => site.layer && filter.matches(site, "module"));
  const rows = [...bytesBy(grouping === "category" ? inModules : [], (site) => site.layer)]
    .sort(([, a], [, b]) => b - a)
    .slice(0, LARGEST_MODULES)
    .map(([layer, bytes]) => shareRow(view, "module", bandFor("module", layer), bytes));
  byId("modules-title").hidden = !rows.length;
  replaceKeepingFocus(byId("modules"), rows);
}

/** The row of a curve that is not a band. */
export function referenceRow(key, name, ...rest) {
  return element("li", element("div", key, named(name), ...rest, element("span.share")));
}

/**
 * The figures come from the holders and not from the bands' curves, since at the peak and the end
 * the holders tell more call stacks apart.
 */
export function showLegend(view, lastRow) {
  const { bands, bandOf, holders } = view;
  const held = bytesBy(holders, bandOf);
  const rows = bands
    .filter((band) => held.has(band) || band.bytes.some(Boolean))
    .map((band) => ({ band, bytes: held.get(band) ?? 0 }))
    .sort((a, b) => !a.band.matches - !b.band.matches || b.bytes - a.bytes)
    .map(({ band, bytes }) => shareRow(view, view.grouping, band, bytes));
  replaceKeepingFocus(byId("legend"), lastRow ? [...rows, lastRow] : rows);
  showLargestModules(view);
}
