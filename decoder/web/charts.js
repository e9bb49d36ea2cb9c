// The two plots on one time axis, and the pointer and keys that move along it.

import { byId, showTooltip } from "./dom.js";
import { LanesPlot } from "./lanes.js";
import { chooseBand } from "./legend.js";
import { MemoryPlot } from "./memory.js";

const SHORTEST_VIEW = 1e-7;
const MARGIN = 0.006; // after the end, so that a mark there is seen whole
const WORK_MARGIN = 0.04;
const IDLE_FROM = 0.75; // if tensors stop changing before this share of the run, the rest is not shown
const DRAG_PIXELS = 4;

export class Charts {
  constructor(view, pick) {
    this.view = view;
    this.pick = pick;
    this.range = new Bokeh.Range1d({
      start: 0,
      end: 1,
      min_interval: SHORTEST_VIEW,
    });
    this.memory = new MemoryPlot(view, this.range);
    this.parts = [this.memory, new LanesPlot(view, this.range)];
    this.range.change.connect(() => {
      showTooltip(null, null);
      this.drawSoon();
    });
    this.listenToControls();
    this.listenToPointer();
  }

  listenToControls() {
    const actions = {
      "zoom-in": () => this.zoom(0.5),
      "zoom-out": () => this.zoom(2),
      "zoom-all": () => this.showAll(),
      earlier: () => this.pan(-0.5),
      later: () => this.pan(0.5),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

    byId("plots").onkeydown = (event) => {
      const stride = event.shiftKey ? 50 : 1;
      const action = {
        ArrowLeft: () => this.step(-stride),
        ArrowRight: () => this.step(stride),
        Home: () => this.step(-Infinity),
        End: () => this.step(Infinity),
        "+": actions["zoom-in"],
        "=": actions["zoom-in"],
        "-": actions["zoom-out"],
        0: actions["zoom-all"],
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
  }

  listenToPointer() {
    const plots = byId("plots");
    let pressedX;
    plots.addEventListener(
      "pointerdown",
      (event) => {
        pressedX = event.x;
      },
      { capture: true },
    );
    plots.onclick = (event) => {
      const hit = Math.abs(event.x - pressedX) < DRAG_PIXELS && this.hit(event);
      if (hit) this.pick(this.memory.momentNear(hit.at[0]));
    };
    plots.ondblclick = (event) => {
      const hit = this.hit(event);
      const band = hit?.part === this.memory && this.memory.bandAt(...hit.at);
      if (band) chooseBand(this.view.filter, this.view.grouping, band);
    };

    plots.onpointermove = (event) => {
      const hit = event.buttons ? null : this.hit(event);
      showTooltip(event, hit?.part.describe(...hit.at));
    };
    plots.onpointerleave = (event) => showTooltip(event, null);
  }

  hit(pointer) {
    return this.parts.map((part) => ({ part, at: part.plot.locate(pointer) })).find(({ at }) => at);
  }

  /**
   * Puts the plots on the page and waits for their first paint. Later ones are not waited for:
   * a view's `ready` never settles once Bokeh has dropped one paint in favour of another.
   */
  async show() {
    const plots = this.parts.map((part) => part.plot);
    this.views ??= Bokeh.Plotting.show(
      plots.map((plot) => plot.figure),
      byId("plots"),
    );
    const views = await this.views;
    for (const plot of plots) plot.adopt(views.find((view) => view.model === plot.figure));
  }

  /** Call this after the track, the bands or the colours have changed. */
  reset() {
    for (const part of this.parts) part.reset();
    this.restyle();
  }

  restyle() {
    for (const part of this.parts) part.plot.restyle();
    this.draw();
  }

  draw() {
    cancelAnimationFrame(this.frame);
    if (this.view.track) for (const part of this.parts) part.draw();
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  showMoment() {
    const { time } = this.view.moment;
    for (const { plot } of this.parts) plot.cursor.location = time;
    if (time < this.range.start || time > this.range.end) this.showAround(time, this.width);
    this.memory.showLegend();
  }

  get width() {
    return this.range.end - this.range.start;
  }

  showAll() {
    const end = this.view.process.end * (1 + MARGIN);
    this.range.setv({ start: 0, end, bounds: [0, end] });
  }

  /** Python can take seconds to shut down, which would squeeze a short run into a corner. */
  showWork() {
    const { track, process } = this.view;
    const end = track.timeline.times.at(-1) * (1 + WORK_MARGIN);
    if (track.isTensors && end > 0 && end < IDLE_FROM * process.end) this.showAround(end / 2, end);
  }

  showAround(middle, wanted) {
    const [, limit] = this.range.bounds;
    const width = Math.min(Math.max(wanted, SHORTEST_VIEW), limit);
    const start = Math.min(Math.max(middle - width / 2, 0), limit - width);
    this.range.setv({ start, end: start + width });
  }

  /** Zooms about the chosen moment, if that is in view. */
  zoom(factor) {
    const { start, end } = this.range;
    const { time } = this.view.moment;
    this.showAround(time >= start && time <= end ? time : (start + end) / 2, this.width * factor);
  }

  pan(share) {
    this.showAround(this.range.start + this.width * (0.5 + share), this.width);
  }

  step(count) {
    const { times, last } = this.view.track.timeline;
    const state = Math.min(Math.max(this.view.moment.state + count, 0), last);
    const failure = this.view.failures.find((moment) => moment.state === state);
    this.pick(failure ?? { state, time: times[state] });
  }
}
