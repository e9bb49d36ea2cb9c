// The findings and notes that verdict.c writes.

import { button, byId, disclosure, element } from "./dom.js";
import { numberText } from "./format.js";
import { briefFrameElement, stackElement } from "./stacks.js";

const FIRST_FINDINGS = 4;
const REQUEST_FRAMES = 3;
const FIRST_TEXTS = 5;

/** A shortage has its cause and the advice beside the holders, so that the chart is seen too. */
function explainedStack({ text, categories, cause, advice }, stack) {
  const table = text && element("pre.explanation", text);
  if (!cause) return [stackElement(stack), table];
  const line = (tag, title, words) => element(tag, element("b", title), " ", words);
  const words = element(
    "div",
    stackElement(stack, REQUEST_FRAMES),
    line("p", "Why:", cause),
    categories ? element("p.dim", categories.trim()) : null,
    line("p.advice", "Try:", advice),
  );
  return [element("div.shortage", words, table)];
}

function findingElement(finding, stackAt) {
  const stack = stackAt(finding.stack);
  const classes = finding.fails ? "finding.failed" : "finding.inconclusive";
  const asides = [finding.remark, finding.processes].filter(Boolean);
  const heading = [finding.headline, ...asides.map((aside) => element("span.dim", ` (${aside})`))];
  if (!stack) return element(`div.${classes}`, ...heading);

  const related = [
    ["That address was allocated at", stackAt(finding.allocatedAt)],
    [
      finding.wasSwept ? "It went with its context at" : "It was already freed at",
      stackAt(finding.freedAt),
    ],
  ];
  const summary = element(
    "summary",
    ...heading,
    element("span.lead-in", " at ", briefFrameElement(stack.lead)),
  );
  return disclosure(`details.${classes}`, summary, () => [
    ...explainedStack(finding.explanation, stack),
    ...related.flatMap(([words, other]) =>
      other ? [element("p.dim", words), stackElement(other)] : [],
    ),
  ]);
}

/** The first few items, and the others on request. */
function showList(host, { items, leftOut }, first, make) {
  const tag = host.tagName === "UL" ? "li" : "p";
  const showUpTo = (limit) => {
    host.lastChild?.remove();
    host.append(...items.slice(host.children.length, limit).map(make));
    const left = items.length - limit;
    if (left > 0) {
      host.append(
        element(
          tag,
          button(`Show ${numberText(left)} more`, () => showUpTo(items.length)),
        ),
      );
    } else if (leftOut) {
      const words = `${numberText(leftOut)} more did not fit; gputrace leaks --format json lists all.`;
      host.append(element(`${tag}.hint`, words));
    }
  };
  showUpTo(first);
}

export function showVerdict({ verdict }, stackAt) {
  const { findings, doubts: gaps, advice, notes } = verdict;
  showList(byId("findings"), findings, FIRST_FINDINGS, (finding) =>
    findingElement(finding, stackAt),
  );
  showList(byId("gaps"), gaps, FIRST_TEXTS, (text) => element("li", text));
  showList(byId("advice"), advice, FIRST_TEXTS, (text) => element("li.advice", text));
  showList(byId("notes"), notes, 2 * FIRST_TEXTS, (text) => element("li", text));
  byId("findings").querySelector("details")?.setAttribute("open", "");
}
