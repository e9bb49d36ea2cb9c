// One chart's data, as tracks_json.c writes it: its sites, and what they held in each state.

import { Timeline } from "./timeline.js";

const BAND_COUNT = 8;
export const REST_COLOUR = "--band-rest";

/**
 * Where a trace has dropped its events, this stands for the sites that did not hold their memory
 * for the whole of a period. It is also the key of their band.
 */
export const SHORT_LIVED = { name: "short-lived memory", library: null, stack: null, lead: null };

function figuresOf([peakBytes, peakBlocks, endBytes, endBlocks, totalBytes, totalBlocks]) {
  return {
    atPeak: { bytes: peakBytes, blocks: peakBlocks },
    atEnd: { bytes: endBytes, blocks: endBlocks },
    total: { bytes: totalBytes, blocks: totalBlocks },
  };
}

export class Track {
  constructor(data, stackAt) {
    const { device, isTensors, name, capacity, firstSiteSeries } = data;
    Object.assign(this, { device, isTensors, name, capacity, firstSiteSeries });
    // `rests` are the remainders: each sums sites that there was no room to tell apart.
    this.rests = data.rests.map(([library, isOneLine, ...figures]) => ({
      library,
      isOneLine,
      stack: null,
      lead: null,
      ...figuresOf(figures),
    }));
    this.sites = data.sites.map(([restIndex, stackIndex, kind, api, mostBytes, ...figures]) => {
      const [rest, stack] = [this.rests[restIndex], stackAt(stackIndex)];
      const { library } = rest;
      if (rest.isOneLine) rest.lead = stack.lead;
      return { library, stack, lead: stack.lead, kind, api, mostBytes, ...figuresOf(figures) };
    });
    this.timeline = new Timeline(data.timeline);
    this.driver = data.driver && new Timeline(data.driver);
    this.isDriverPerProcess = data.driver?.isPerProcess;
  }

  siteOf(series) {
    if (series === this.firstSiteSeries - 1) return SHORT_LIVED;
    return this.rests[series] ?? this.sites[series - this.firstSiteSeries];
  }

  /** [{ site, bytes, blocks }], which adds up to the state's total. */
  holdersAt(state) {
    const { timeline } = this;
    const column = state === timeline.peak ? "atPeak" : state === timeline.last ? "atEnd" : null;
    if (column) {
      const all = [...this.sites, ...this.rests].map((site) => ({
        site,
        ...site[column],
      }));
      return all.filter((holder) => holder.bytes > 0);
    }
    const holders = [];
    for (let i = 1; i <= state; i++) {
      timeline.eachChange(i, (series, bytes, blocks) => {
        holders[series] ??= { site: this.siteOf(series), bytes: 0, blocks: 0 };
        holders[series].bytes += bytes;
        holders[series].blocks += blocks;
      });
    }
    return holders.filter((holder) => holder.bytes > 0);
  }
}

const GROUP_KEYS = {
  site: (site) => site.lead,
  stack: (site) => site.stack,
  library: (site) => site.library,
};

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

/**
 * The chart's bands from the bottom up, each with its `bytes` in every state. The steadiest lie
 * lowest, so that a slow rise is not hidden in the jitter of what is under it.
 */
export function bandsOf(track, grouping) {
  const keyOf = GROUP_KEYS[grouping];
  const { timeline } = track;
  const bands = largestGroups(track, keyOf)
    .map((group, rank) => ({ ...group, colour: `--band-${rank}` }))
    .sort((a, b) => a.movement / a.byteSeconds - b.movement / b.byteSeconds);
  const rest = { key: null, colour: REST_COLOUR };
  const byKey = new Map(bands.map((band) => [band.key, band]));
  const shortLived = { key: SHORT_LIVED, colour: "--band-short-lived" };
  const bandOf = (site) => (site === SHORT_LIVED ? shortLived : (byKey.get(keyOf(site)) ?? rest));
  bands.push(rest, shortLived);

  for (const band of bands) band.bytes = new Float64Array(timeline.last + 1);
  for (let state = 1; state <= timeline.last; state++) {
    for (const band of bands) band.bytes[state] = band.bytes[state - 1];
    timeline.eachChange(state, (series, bytes) => {
      bandOf(track.siteOf(series)).bytes[state] += bytes;
    });
  }
  return { bands: bands.filter((band) => band.bytes.some(Boolean)), bandOf };
}
