// The bands of the chart: the ways to group a track's sites, and what each group held over time.

import { element } from "./dom.js";
import { briefFrameElement } from "./stacks.js";
import { bytesOf, SHORT_LIVED } from "./track.js";

const BAND_COUNT = 8;
const TELLING_SHARE = 0.1; // as in decoder/analysis/composition.c
export const REST_COLOUR = "--band-rest";

// From the bottom of the chart up. A category has the same colour on every page.
const CATEGORY_COLOURS = new Map([
  ["parameters", "--band-2"],
  ["optimizer state", "--band-3"],
  ["gradients", "--band-1"],
  ["other", "--band-6"],
  ["activations", "--band-0"],
  ["temporaries", "--band-4"],
]);

const hasCategory = ({ category }) => category && category !== "other";

function stackLabel({ own: [lead, caller], beneath }) {
  const [first, second] = beneath ? [beneath, lead] : [lead, caller];
  const via = second ? element("span.dim", ` ← ${second.brief}`) : null;
  return element("span", briefFrameElement(first), via);
}

/** keyOf gives null for a site that cannot be placed. `fits` says whether a site has use for it. */
const GROUPINGS = {
  category: {
    title: "By category",
    keyOf: (site) => site.category,
    fits: hasCategory,
    label: (category) => category,
    rest: "smaller sites",
  },
  module: {
    title: "By module",
    keyOf: (site) => site.layer,
    fits: (site) => site.layer,
    label: (layer) => layer || "outside any module",
    rest: "other modules",
  },
  site: {
    title: "By site",
    keyOf: (site) => site.lead,
    label: briefFrameElement,
    rest: "other sites",
  },
  stack: {
    title: "By call stack",
    keyOf: (site) => site.stack,
    label: stackLabel,
    rest: "other sites",
  },
  library: {
    title: "By library",
    keyOf: (site) => site.library,
    label: (library) => library,
    rest: "other libraries",
  },
};

/** The groupings that say something about this track, as [label, name]. */
export function groupingsOf({ sites, rests }) {
  const all = [...sites, ...rests.filter((rest) => rest.total.blocks)];
  return Object.entries(GROUPINGS)
    .filter(([, { fits }]) => !fits || all.some(fits))
    .map(([name, { title }]) => [title, name]);
}

export function usefulGrouping(holders) {
  const known = bytesOf(holders.filter(({ site }) => hasCategory(site)));
  return known > 0 && known >= TELLING_SHARE * bytesOf(holders) ? "category" : "site";
}

/** The groups of sites that ever held the most, with how much each held and changed over time. */
function largestGroups(track, keyOf) {
  const groups = new Map();
  const bySeries = [];
  const end = track.timeline.untils.at(-1);
  const groupOf = (site) => {
    const key = keyOf(site);
    if (!groups.has(key)) groups.set(key, { key, bytes: 0, most: 0, movement: 0, byteSeconds: 0 });
    return groups.get(key);
  };
  for (let state = 1; state <= track.timeline.last; state++) {
    track.timeline.eachChange(state, (series, bytes) => {
      bySeries[series] ??= groupOf(track.siteOf(series));
      bySeries[series].bytes += bytes;
      bySeries[series].movement += Math.abs(bytes);
      bySeries[series].byteSeconds += bytes * (end - track.timeline.times[state]);
    });
    track.timeline.eachChange(state, (series) => {
      bySeries[series].most = Math.max(bySeries[series].most, bySeries[series].bytes);
    });
  }
  return [...groups.values()]
    .filter((group) => group.key !== null && group.most > 0)
    .sort((a, b) => b.most - a.most)
    .slice(0, BAND_COUNT);
}

/** A group that has a band without the filter keeps its colour, and the others take what is left. */
function colourByRank(groups, unfiltered) {
  const ranks = groups.map(({ key }) => unfiltered.findIndex((group) => group.key === key));
  const free = [...Array(BAND_COUNT).keys()].filter((rank) => !ranks.includes(rank));
  return groups.map((group, i) => ({
    ...group,
    colour: `--band-${ranks[i] < 0 ? free.shift() : ranks[i]}`,
  }));
}

/** The steadiest lie lowest, so that a slow rise is not hidden in the jitter of what is under it. */
function namedBands(track, grouping, filter) {
  const { keyOf } = GROUPINGS[grouping];
  const groups = largestGroups(track, (site) => (filter.matches(site) ? keyOf(site) : null));
  if (grouping === "category") {
    return [...CATEGORY_COLOURS]
      .filter(([key]) => groups.some((group) => group.key === key))
      .map(([key, colour]) => ({ key, colour }));
  }
  return colourByRank(groups, filter.isEmpty ? groups : largestGroups(track, keyOf)).sort(
    (a, b) => a.movement / a.byteSeconds - b.movement / b.byteSeconds,
  );
}

export function bandFor(grouping, key, colour) {
  const { keyOf, label } = GROUPINGS[grouping];
  return { key, colour, label: () => label(key), matches: (site) => keyOf(site) === key };
}

/**
 * The chart's bands from the bottom up, each with its `bytes` in every state and a function that
 * makes its `label`. Those that can be chosen as a filter have `matches(site)`. What the filter
 * leaves out is one band on top, so that the chart keeps its outline.
 */
export function bandsOf(track, grouping, filter) {
  const { keyOf, rest: restLabel } = GROUPINGS[grouping];
  const { timeline } = track;
  const bands = namedBands(track, grouping, filter).map(({ key, colour }) =>
    bandFor(grouping, key, colour),
  );
  const byKey = new Map(bands.map((band) => [band.key, band]));
  const rest = { colour: REST_COLOUR, label: () => restLabel };
  const shortLived = { colour: "--band-short-lived", label: () => SHORT_LIVED.name };
  const leftOut = { colour: "--band-left-out", label: () => "outside the filter" };
  const bandOf = (site) => {
    if (!filter.matches(site)) return leftOut;
    return site === SHORT_LIVED ? shortLived : (byKey.get(keyOf(site)) ?? rest);
  };
  bands.push(rest, shortLived, leftOut);

  const bySeries = [];
  for (const band of bands) band.bytes = new Float64Array(timeline.last + 1);
  for (let state = 1; state <= timeline.last; state++) {
    for (const band of bands) band.bytes[state] = band.bytes[state - 1];
    timeline.eachChange(state, (series, bytes) => {
      bySeries[series] ??= bandOf(track.siteOf(series));
      bySeries[series].bytes[state] += bytes;
    });
  }
  return { bands, bandOf };
}
