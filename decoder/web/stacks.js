// The tree of calls that stacks.c writes, as stacks.

import { button, element } from "./dom.js";
import { countText } from "./format.js";

const FIRST_FRAMES = 6;

// A layer stands for the frames that call an nn.Module, and a step is one of the backward pass.
const ROLES = ["native", "python", "layer", "step"];

/** `place` is "dir/file:line" or "module+offset", and `spot` is that without its folders. */
export function makeFrame(name, place = "", isUsers = true, role = "native") {
  const spot = place.slice(place.lastIndexOf("/") + 1);
  const text = place ? `${name} (${place})` : name;
  return { name, place, spot, text, brief: name + (/:\d+$/.exec(place) ?? ""), isUsers, role };
}

const NO_FRAME = makeFrame("(no stack)");

function readFrame([name, place, isUsers, roleIndex]) {
  const role = ROLES[roleIndex];
  if (name === null) return makeFrame(place, "", isUsers, role);
  return makeFrame(name, role === "step" ? "backward pass" : place, isUsers, role);
}

/**
 * Returns a function from a stack's index to { frames, own, lead, beneath, isTruncated }, innermost
 * first. `beneath` is the line of a library that says most about the user's line, if there is one.
 */
export function readStacks(table) {
  const allFrames = table.frames.map(readFrame);
  const made = [];
  const make = ([innermost, leadIndex, isTruncated, beneathIndex]) => {
    const frames = innermost < 0 ? [NO_FRAME] : [];
    for (let call = innermost; call >= 0; call = table.calls[call][0]) {
      frames.push(allFrames[table.calls[call][1]]);
    }
    const lead = frames[leadIndex];
    // Around a step there is only autograd's engine.
    const callers = lead.role === "step" ? [] : frames.slice(leadIndex + 1);
    const own = [lead, ...callers.filter((frame) => frame.isUsers)];
    return { frames, own, lead, leadIndex, beneath: allFrames[beneathIndex], isTruncated };
  };
  return (index) => {
    if (index < 0) return null;
    made[index] ??= make(table.stacks[index]);
    return made[index];
  };
}

export function briefFrameElement(frame) {
  return element("code", frame.name, " ", element("span.dim", frame.spot));
}

function frameElement(frame) {
  return element("code", frame.name, " ", element("span.dim", frame.place));
}

/** The first of the program's own frames, as in the text report, with the others a click away. */
export function stackElement(stack, firstCount = FIRST_FRAMES) {
  const list = element("ol.stack");
  const fill = (frames) => {
    list.replaceChildren(
      ...frames.map((frame) =>
        element(
          "li",
          frame === stack.lead ? element("b", frameElement(frame)) : frameElement(frame),
        ),
      ),
    );
    if (stack.isTruncated) list.append(element("li.hint", "The outer frames were cut off."));
  };
  const first = stack.own.slice(0, firstCount);
  fill(first);
  const folded = stack.frames.length - first.length;
  if (folded) {
    const unfold = button(`+ ${countText(folded, "more frame")}`, () => fill(stack.frames));
    unfold.className = "unfold";
    list.children[first.length - 1].append(" ", unfold);
  }
  return list;
}
