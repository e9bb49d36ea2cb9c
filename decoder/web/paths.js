// The path of frames that leads to a site in the flame graph, at each depth that can be chosen.

import { makeFrame } from "./stacks.js";
import { bytesOf, SHORT_LIVED } from "./track.js";

const OTHER_STACKS = makeFrame("smaller call stacks");
const BACKWARD_PASS = makeFrame("backward pass");
const SHORT_LIVED_FRAME = makeFrame("short-lived memory");
const OPAQUE_SHARE = 1 / 3;

const isForward = (frame) => frame?.role === "python" && frame.name === "forward";

/** Autograd's thread starts in no code of the user's, so its steps are given a common root. */
function rooted(path, frames) {
  const outermost = frames.findLast((frame) => frame.role !== "native");
  return outermost?.role === "step" ? [BACKWARD_PASS, ...path] : path;
}

/** The user's frames, each under the name of its layer if it is a layer's own code. */
function ownPath({ frames, own, leadIndex }) {
  const isOwn = (i) => i === leadIndex || (i > leadIndex && own.includes(frames[i]));
  const path = [];
  let layer = null;
  for (let i = frames.length - 1; i >= leadIndex; i--) {
    if (frames[i].role === "layer") layer = frames[i];
    else if (isOwn(i)) path.push(...(layer ? [layer] : []), frames[i]);
    if (isOwn(i) || isForward(frames[i])) layer = null;
  }
  return rooted(path, frames);
}

/**
 * Python's frames, less those of libraries that a layer's name says all about: the decorators
 * around its `forward`, and a line of `forward` that only calls the next layer.
 */
function pythonPath({ frames, lead }) {
  const all = frames.filter((frame) => frame.role !== "native" || frame === lead).reverse();
  const path = [];
  let code = -1; // where the code of the latest layer starts in the path, until its `forward`
  all.forEach((frame, i) => {
    if (code >= 0 && isForward(frame)) {
      path.push(...path.splice(code).filter((decorator) => decorator.isUsers));
      code = -1;
      if (!frame.isUsers && all[i + 1]?.role === "layer") return;
    }
    path.push(frame);
    if (frame.role === "layer") code = path.length;
  });
  return rooted(path, frames);
}

const PATHS = { own: ownPath, python: pythonPath, all: ({ frames }) => frames.toReversed() };

function remainderPath({ lead, library, layer }) {
  if (lead) return [OTHER_STACKS, lead];
  const where = layer || library;
  return [makeFrame(`smaller sites${where ? ` in ${where}` : ""}`)];
}

/** Outermost first. Equal frames are the same object. */
export function pathOf(site, depth) {
  if (site === SHORT_LIVED) return [SHORT_LIVED_FRAME];
  site.paths ??= {};
  site.paths[depth] ??= site.stack ? PATHS[depth](site.stack) : remainderPath(site);
  return site.paths[depth];
}

/** The depths that differ for this track, as [label, depth]. */
export function depthsOf({ sites }) {
  const hasPython = sites.some(({ stack }) => stack.frames.some(({ role }) => role === "python"));
  return [
    ["My code", "own"],
    ...(hasPython ? [["All Python", "python"]] : []),
    ["All frames", "all"],
  ];
}

/** The user's code, unless libraries' Python code beneath it allocated much of the memory. */
export function usefulDepth(holders) {
  const beneath = bytesOf(holders.filter(({ site }) => site.stack?.beneath));
  return beneath > OPAQUE_SHARE * bytesOf(holders) ? "python" : "own";
}
