// The plot of memory over time, and its legend.

import { element, swatch } from "./dom.js";
import { momentText, sizeElement, sizeText, sizeTick } from "./format.js";
import { referenceRow, showLegend } from "./legend.js";
import { colourOf, PLOT_FONT, Plot, setRows, tickFormatter } from "./plot.js";
import { isCoarse } from "./process.js";

const HEADROOM = 1.14;
// A driver's figure that is this many times the peak would flatten the chart, so it is cut off.
const DWARFING_RATIO = 3;
const COLUMN_PIXELS = 2; // a spike one pixel wide would be smeared over two, and pale
const SNAP_PIXELS = 4;
const LABEL_PIXELS = 170;

/** The curve to compare the bands with: the tensors' segments, or else the driver's samples. */
function referenceOf({ track, segments }) {
  if (track.isTensors)
    return segments && { name: "all traced memory", timeline: segments.timeline };
  const whose = track.isDriverPerProcess ? "this process" : "the whole device";
  return (
    track.driver && {
      name: `driver's figure for ${whose}`,
      timeline: track.driver,
      isSampled: true,
    }
  );
}

export class MemoryPlot {
  constructor(view, timeRange) {
    this.view = view;
    this.range = timeRange;
    const plot = new Plot("memory", timeRange, 270);
    plot.figure.yaxes[0].setv({
      ticker: new Bokeh.AdaptiveTicker({
        base: 2,
        mantissas: [1],
        min_interval: 1,
        num_minor_ticks: 0,
        desired_num_ticks: 5,
      }),
      formatter: tickFormatter((ticks) => ticks.map(sizeTick)),
    });
    plot.figure.ygrids[0].ticker = plot.figure.yaxes[0].ticker;
    this.plot = plot;
    this.areas = plot.addGlyph(Bokeh.Patches, ["xs", "ys", "fill_color"], {
      line_color: null,
    });
    this.line = plot.addGlyph(Bokeh.Step, ["x", "y"], {
      mode: "after",
      line_dash: [5, 3],
      line_width: 1.25,
    });
    this.samples = plot.addGlyph(Bokeh.Scatter, ["x", "y", "marker"], {
      size: 8,
      line_width: 0.75,
    });
    this.failures = plot.addGlyph(Bokeh.VSpan, ["x"], {
      line_dash: [2, 2],
      line_width: 1.25,
    });
    this.detailStart = plot.addGlyph(Bokeh.Segment, ["x0", "y0", "x1", "y1"], {
      line_width: 1.25,
    });
    this.markers = plot.addGlyph(Bokeh.Scatter, ["x", "y", "marker", "fill_color"], {
      size: 9,
      line_color: null,
    });
    this.labels = plot.addGlyph(
      Bokeh.Text,
      ["x", "y", "text", "text_color", "text_align", "x_offset"],
      {
        text_font: { value: PLOT_FONT },
        text_font_size: "12px",
        text_font_style: "bold",
        text_baseline: "middle",
        padding: 2,
        border_radius: 3,
        background_fill_alpha: 0.85,
      },
    );
  }

  /** Call this after the track or the colours have changed. */
  reset() {
    this.reference = referenceOf(this.view);
    const { peakBytes } = this.view.track.timeline;
    this.isDwarfed =
      peakBytes > 0 && this.reference?.timeline.peakBytes > DWARFING_RATIO * peakBytes;
    this.fitsReference = !this.isDwarfed;
    this.line.glyph.line_color = colourOf("--text");
    this.samples.glyph.setv({ fill_color: colourOf("--text"), line_color: colourOf("--card") });
    this.failures.glyph.line_color = colourOf("--failed");
    this.detailStart.glyph.line_color = colourOf("--dim");
    this.labels.glyph.background_fill_color = colourOf("--card");
  }

  get secondsPerPixel() {
    return (this.range.end - this.range.start) / this.plot.pixels;
  }

  get columns() {
    return Math.ceil(this.plot.pixels / COLUMN_PIXELS);
  }

  draw() {
    const { start, end } = this.range;
    const { timeline } = this.view.track;
    const steps = timeline.steps(start, end, this.columns);
    const reference = this.referencePoints();
    const highest = Math.max(
      timeline.totals[timeline.highestBetween(start, end)],
      ...(this.fitsReference ? reference.map((point) => point.y) : []),
    );
    const top = (highest || 1024) * HEADROOM;
    this.plot.figure.y_range.setv({ start: 0, end: top });
    this.drawAreas(steps);
    const ceiling = top * 0.985;
    const points = reference.map(({ x, y }) => ({
      x,
      y: Math.min(y, ceiling),
      marker: y > ceiling ? "triangle" : "diamond",
    }));
    setRows(this.samples, this.reference?.isSampled ? points : []);
    setRows(this.line, this.reference?.isSampled ? [] : points);
    this.drawMarks(top);
  }

  /** A sample stands at its own time, since nothing is known of the driver between two. */
  referencePoints() {
    if (!this.reference) return [];
    const { timeline, isSampled } = this.reference;
    const { times, states } = timeline.steps(this.range.start, this.range.end, this.columns);
    const points = states.map((state, i) => ({
      x: isSampled ? timeline.times[state] : times[i],
      y: timeline.totals[state],
    }));
    return isSampled ? points.filter(({ x, y }) => y > 0 && x >= this.range.start) : points;
  }

  /** Each area reaches down to zero and the lower ones are painted over it, which leaves no seams. */
  drawAreas({ times, states }) {
    const xs = times.flatMap((time) => [time, time]);
    const heights = states.map(() => 0);
    const drawn = this.view.bands.filter((band) => states.some((state) => band.bytes[state]));
    const areas = drawn.map((band) => {
      states.forEach((state, i) => {
        heights[i] += band.bytes[state];
      });
      const ys = [0, ...heights.slice(0, -1).flatMap((height) => [height, height]), 0];
      return { xs, ys, fill_color: colourOf(band.colour) };
    });
    setRows(this.areas, areas.reverse());
  }

  drawMarks(top) {
    const { track, failures, process } = this.view;
    const { peak, peakBytes, times } = track.timeline;
    const isInView = (time) => time >= this.range.start && time <= this.range.end;
    const failed = failures
      .filter(({ time }) => isInView(time))
      .map(({ time, failure }) => ({
        x: time,
        y: top * 0.97,
        marker: "inverted_triangle",
        fill_color: colourOf("--failed"),
        text: `${sizeText(failure.bytes)} failed`,
      }));
    const peakMark = {
      x: times[peak],
      y: peakBytes,
      marker: "circle",
      fill_color: colourOf("--text"),
      text: `peak ${sizeText(peakBytes)}`,
    };
    const peaks = peakBytes && isInView(peakMark.x) ? [peakMark] : [];
    const detailMark = {
      x: process.detailFrom,
      y: top * 0.04,
      fill_color: colourOf("--text"),
      text: "every event from here on →",
    };
    const details = process.detailFrom && isInView(detailMark.x) ? [detailMark] : [];
    setRows(
      this.detailStart,
      details.map(({ x }) => ({ x0: x, y0: 0, x1: x, y1: top })),
    );
    setRows(this.failures, failed);
    setRows(this.markers, [...failed, ...peaks]);
    setRows(
      this.labels,
      [...peaks, ...failed.slice(-1), ...details].map((mark) => {
        const fitsLeft = mark.x - this.range.start > LABEL_PIXELS * this.secondsPerPixel;
        return {
          ...mark,
          text_color: mark.fill_color,
          text_align: fitsLeft ? "right" : "left",
          x_offset: fitsLeft ? -8 : 8,
        };
      }),
    );
  }

  /** The moment that is drawn at a time: { state, time }, and its `failure` if it is one. */
  momentNear(time) {
    const { track, failures } = this.view;
    const { timeline } = track;
    const pixel = this.secondsPerPixel;
    const distance = (moment) => Math.abs(moment.time - time);
    const marked = [...failures, { state: timeline.peak, time: timeline.times[timeline.peak] }]
      .filter((moment) => distance(moment) <= SNAP_PIXELS * pixel)
      .sort((a, b) => distance(a) - distance(b));
    if (marked.length) return marked[0];
    const reach = (pixel * COLUMN_PIXELS) / 2;
    const state = timeline.highestBetween(time - reach, time + reach);
    // A long state may end just before the pointer, and its start would then be far away.
    const nearest = [time, time - reach].find(
      (each) => each >= timeline.times[state] && each < timeline.untils[state],
    );
    return { state, time: nearest ?? timeline.times[state] };
  }

  bandAt(time, bytes) {
    const { state } = this.momentNear(time);
    let below = 0;
    return this.view.bands.find((band) => {
      below += band.bytes[state];
      return bytes < below;
    });
  }

  describe(time, bytes) {
    const { track } = this.view;
    const moment = this.momentNear(time);
    const band = this.bandAt(time, bytes);
    return [
      element(
        "span",
        element("b", sizeText(track.timeline.totals[moment.state])),
        ` at ${momentText(moment.time)}`,
      ),
      isCoarse(this.view, moment) && element("span.dim", "the highest total around that time"),
      moment.failure && `a request for ${sizeText(moment.failure.bytes)} failed`,
      band &&
        element(
          "span",
          swatch(band.colour),
          ` ${sizeText(band.bytes[moment.state])} `,
          band.label(),
        ),
      this.reference && element("span.dim", this.referenceText(moment.time)),
    ];
  }

  referenceText(time) {
    const { name, timeline, isSampled } = this.reference;
    const state = timeline.stateAt(time);
    if (isSampled && !timeline.totals[state]) return `${name}: not sampled yet`;
    const when = isSampled ? ` at ${momentText(timeline.times[state])}` : "";
    return `${name}: ${sizeText(timeline.totals[state])}${when}`;
  }

  showLegend() {
    showLegend(this.view, this.reference && this.referenceRow());
  }

  referenceRow() {
    const { name, timeline, isSampled } = this.reference;
    const fit = Object.assign(element("input"), {
      type: "checkbox",
      checked: this.fitsReference,
      onchange: () => {
        this.fitsReference = fit.checked;
        this.draw();
      },
    });
    const state = isSampled ? timeline.peak : timeline.stateAt(this.view.moment.time);
    return referenceRow(
      element(isSampled ? "span.swatch.sample" : "span.swatch.line"),
      name,
      this.isDwarfed && element("label", fit, " to scale"),
      element("span.last", isSampled ? "up to " : "", sizeElement(timeline.totals[state])),
    );
  }
}
