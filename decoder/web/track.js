// One chart's data, as tracks_json.c writes it: its sites, and what they held in each state.

import { Timeline } from "./timeline.js";

/**
 * Where a trace has dropped its events, this stands for the sites that did not hold their memory
 * for the whole of a period.
 */
export const SHORT_LIVED = {
  name: "short-lived memory",
  library: null,
  stack: null,
  lead: null,
  category: null,
  layer: null,
};

/** Only the tensors of a PyTorch model have a category and a layer, which is "" outside any. */
function figuresOf([
  peakBytes,
  peakBlocks,
  endBytes,
  endBlocks,
  totalBytes,
  totalBlocks,
  category = null,
  layer = null,
]) {
  return {
    category,
    layer,
    atPeak: { bytes: peakBytes, blocks: peakBlocks },
    atEnd: { bytes: endBytes, blocks: endBlocks },
    total: { bytes: totalBytes, blocks: totalBlocks },
  };
}

export const bytesOf = (holders) => holders.reduce((sum, { bytes }) => sum + bytes, 0);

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
