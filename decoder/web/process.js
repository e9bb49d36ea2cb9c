// One process, as process.c writes it, and the words about it.

import { byId, element } from "./dom.js";
import { countText, durationText, numberText, sizeElement, sizeText } from "./format.js";
import { readLanes } from "./lanes.js";
import { Track } from "./track.js";

const HOST = -1; // in place of a device's index; -2 stands for an unknown device

const ENDINGS = {
  exit: (status) => `exit ${status}`,
  quit: (status) => `_exit ${status}`,
  exec: () => "exec",
  cutShort: () => "killed or crashed",
  running: () => "still running",
};

export function readProcess(data, stackAt) {
  const lanes = readLanes(data.activity);
  const hostLast = (track) => (track.device < 0 ? 1e6 + track.device : track.device);
  const tracks = data.tracks
    .map((track) => new Track(track, stackAt))
    .sort((a, b) => hostLast(a) - hostLast(b) || a.isTensors - b.isTensors);
  const failures = data.failures.map((failure) => ({
    ...failure,
    stack: stackAt(failure.stack),
  }));
  // The GPU's work can outlast the last call.
  const end = Math.max(
    data.duration / 1e9,
    ...lanes.map((lane) => lane.spans.reduce((most, span) => Math.max(most, span.end), 0)),
    1e-6,
  );
  return { ...data, lanes, tracks, failures, end, detailFrom: (data.detailFrom ?? 0) / 1e9 };
}

/** A track's failures as moments. It has a pinned state for each, in the same order. */
export function failuresOn(process, { device, timeline }) {
  return process.failures
    .filter((failure) => failure.device === device)
    .map((failure, i) => ({
      failure,
      state: timeline.pins[i],
      time: failure.time / 1e9,
    }))
    .filter(({ failure }) => !failure.wasRetried);
}

/** Whether the moment's events were dropped, so that its holders are known only in part. */
export function isCoarse({ process, track }, { state, time, failure }) {
  const { peak, last } = track.timeline;
  return time < process.detailFrom && !failure && state !== peak && state !== last;
}

export function isIdle({ tracks, lanes, failures }) {
  return !lanes.length && !failures.length && tracks.every((track) => !track.timeline.peakBytes);
}

/** The device to show first: that of the last failure, or else the fullest. */
export function firstDevice({ tracks, failures }) {
  const weightOf = (track) => (track.device === HOST ? -1 : track.timeline.peakBytes);
  const failed = tracks.find((track) => track.device === failures.at(-1)?.device);
  return (failed ?? tracks.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a))).device;
}

export function placeName({ device, name, capacity }) {
  if (device === HOST) return "Page-locked host memory";
  if (device < 0) return "Unknown device";
  return `Device ${device}${name ? `: ${name}` : ""}${capacity ? `, ${sizeText(capacity)}` : ""}`;
}

export function showFigures(process, track) {
  const figure = (title, value, tag = "div") =>
    element(tag, element("dt", title), element("dd", value));
  const { ending, status, failureCount } = process;
  const figures = [];
  if (track) {
    const { timeline, device, isTensors } = track;
    const driver = process.tracks.find((each) => each.device === device && each.driver)?.driver;
    figures.push(
      figure(isTensors ? "Tensors at their peak" : "Peak", sizeElement(timeline.peakBytes)),
      figure(
        isTensors ? "Tensors at the end" : "Live at the end",
        sizeElement(timeline.totals[timeline.last]),
      ),
    );
    if (driver) figures.push(figure("Driver's highest sample", sizeElement(driver.peakBytes)));
  }
  if (failureCount)
    figures.push(figure("Failed allocations", numberText(failureCount), "div.failed"));
  figures.push(
    figure("Duration", durationText(process.duration / 1e9)),
    figure("Ending", ENDINGS[ending](status), ending === "cutShort" ? "div.inconclusive" : "div"),
  );
  byId("figures").replaceChildren(...figures);
}

/** What the plots leave out, and why. */
export function chartNotes(process, track) {
  const { stretch } = track.timeline;
  const { failures, failureCount, whyNoGpuTimes, activity, detailFrom } = process;
  const hasGpuTimes = process.lanes.some((lane) => lane.type === "stream");
  const lack = hasGpuTimes ? "GPU times end early" : "There are no GPU times";
  return [
    detailFrom &&
      `The trace keeps every event from ${durationText(detailFrom)} on. Before that, each site's band is the least that it held in a part of the run, and short-lived memory fills the rest up to the highest total. The peak and the last failure are exact.`,
    stretch && `The curve is thinned to the highest state in each ${durationText(stretch)}.`,
    failures.filter((failure) => !failure.wasRetried).length < failureCount &&
      "Only the first and last few failed allocations are marked.",
    whyNoGpuTimes && `${lack}: ${whyNoGpuTimes}.`,
    activity.leftOut && `There is no lane for ${countText(activity.leftOut, "NVTX event")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
