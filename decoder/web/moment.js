// The words above the flame graph, which say what moment it shows.

import { byId, element } from "./dom.js";
import { momentText, numberText, sizeElement, sizeText } from "./format.js";
import { isCoarse } from "./process.js";
import { stackElement } from "./stacks.js";

const THINNED_NOTE =
  "The trace is too long to keep every state. This is the one drawn where you pointed, at its own time.";
const COARSE_NOTE =
  "The events of this time were dropped. The total is the highest around it, and each site shows the least that it held in this part of the run.";

function shortageText({ cause, allocated, reserved, largestFree }) {
  const piece = largestFree ? `, and the largest free piece was ${sizeText(largestFree)}` : "";
  const held = `Tensors held ${sizeText(allocated)} of ${sizeText(reserved)} reserved`;
  return `${cause[0].toUpperCase()}${cause.slice(1)}. ${held}${piece}.`;
}

function failureNotes({ api, bytes, number, shortage, stack }, count) {
  const which = count > 1 ? ` (failure ${numberText(number)} of ${numberText(count)})` : "";
  const size = bytes ? ` for ${sizeText(bytes)}` : "";
  const request = `A request${api && ` by ${api}`}${size} ran out of memory${which}.`;
  return [
    element("p", request, " ", shortage && shortageText(shortage)),
    stack ? stackElement(stack) : "",
  ];
}

export function describeMoment({ moment, track, process, peak, end }) {
  const { state, time, failure } = moment;
  const name = (moment === peak && "peak") || (moment === end && "end") || (failure && "failure");
  byId("moment-title").replaceChildren(
    sizeElement(track.timeline.totals[state]),
    track.isTensors ? " of tensors live at " : " live at ",
    name ? `the ${name}, ` : "",
    Object.assign(element("data", momentText(time)), { value: Math.round(time * 1e9) }),
  );
  const notes = failure ? failureNotes(failure, process.failureCount) : [];
  if (isCoarse({ process, track }, moment)) notes.push(element("p.hint", COARSE_NOTE));
  else if (!name && track.timeline.stretch) notes.push(element("p.hint", THINNED_NOTE));
  byId("moment-notes").replaceChildren(...notes);
}
