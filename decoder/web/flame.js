// The flame graph of what is live at one moment, with callers above what they call.

import { button, byId, element } from "./dom.js";
import { countText, sizeText } from "./format.js";
import { makeFrame } from "./stacks.js";
import { REST_COLOUR, SHORT_LIVED } from "./track.js";

const ROW_PIXELS = 22;
const NARROWEST_PIXELS = 2;
const NARROWEST_LABEL_PIXELS = 24;
const LONGEST_TRUNK = 3;
const OTHER_STACKS = makeFrame("smaller call stacks");

function flameNode(frame, parent, colour) {
  return { frame, parent, colour, bytes: 0, blocks: 0, children: new Map() };
}

function pathOf(site, showsAllFrames) {
  if (site === SHORT_LIVED) return [makeFrame(site.name)];
  if (site.lead && !site.stack) return [OTHER_STACKS, site.lead];
  if (!site.stack) return [makeFrame(`smaller sites${site.library ? ` in ${site.library}` : ""}`)];
  return [...(showsAllFrames ? site.stack.frames : site.stack.own)].reverse();
}

/** A node has a band's colour if all of its bytes are in that band. */
function flameTree(holders, bandOf, showsAllFrames) {
  const root = flameNode(makeFrame("all"), null, REST_COLOUR);
  for (const { site, bytes, blocks } of holders) {
    const { colour } = bandOf(site);
    let node = root;
    for (const frame of pathOf(site, showsAllFrames)) {
      if (!node.children.has(frame)) node.children.set(frame, flameNode(frame, node, colour));
      node = node.children.get(frame);
    }
    for (; node; node = node.parent) {
      node.bytes += bytes;
      node.blocks += blocks;
      if (node.colour !== colour) node.colour = REST_COLOUR;
    }
  }
  return root;
}

/** Frames that every block shares tell nothing apart, so a long run of them becomes one row. */
function shortenTrunk(root) {
  const trunk = [];
  for (let node = root; node.children.size === 1; ) {
    [node] = node.children.values();
    if (node.bytes < root.bytes) break;
    trunk.push(node);
  }
  if (trunk.length <= LONGEST_TRUNK + 1) return;
  const [first, kept] = [trunk[0], trunk.at(-LONGEST_TRUNK)];
  const name = `${first.frame.name} and ${countText(trunk.length - LONGEST_TRUNK - 1, "more frame")}`;
  Object.assign(first, {
    frame: makeFrame(name),
    children: new Map([[kept.frame, kept]]),
  });
  kept.parent = first;
}

const largestChildren = (node) => [...node.children.values()].sort((a, b) => b.bytes - a.bytes);

function neighbourOf(node, key) {
  if (key === "ArrowUp") return node.parent;
  if (key === "ArrowDown") return largestChildren(node).find((child) => child.bar?.isConnected);
  const siblings = node.parent ? largestChildren(node.parent) : [];
  return siblings[siblings.indexOf(node) + { ArrowLeft: -1, ArrowRight: 1 }[key]];
}

export class Flame {
  constructor() {
    this.host = byId("flame");
  }

  show(holders, bandOf, showsAllFrames) {
    this.root = flameTree(holders, bandOf, showsAllFrames);
    if (!showsAllFrames) shortenTrunk(this.root);
    this.draw(this.root);
  }

  /** Draws the graph so that the node `top` fills the width, under its callers. */
  draw(top = this.top) {
    this.top = top;
    this.rows = 0;
    byId("flame-detail").textContent = top.bytes
      ? "Click a frame to zoom in, or one above to zoom out."
      : "";
    if (!top.bytes) {
      this.host.style.height = "";
      this.host.replaceChildren(element("p.empty", "Nothing is live at this moment."));
      return;
    }
    this.width = this.host.clientWidth;
    this.host.replaceChildren();
    const callers = [];
    for (let node = top.parent; node; node = node.parent) callers.unshift(node);
    callers.forEach((node, row) => {
      this.addBar(node, row, 0, 1).classList.add("above");
    });
    this.addBars(top, callers.length, 0);
    top.bar.tabIndex = 0;
    this.host.style.height = `${this.rows * ROW_PIXELS}px`;
  }

  addBars(node, row, left) {
    const share = node.bytes / this.top.bytes;
    if (share * this.width < NARROWEST_PIXELS) return;
    this.addBar(node, row, left, share);
    let offset = left;
    for (const child of largestChildren(node)) {
      this.addBars(child, row + 1, offset);
      offset += child.bytes / this.top.bytes;
    }
  }

  addBar(node, row, left, share) {
    const percent = ((100 * node.bytes) / this.root.bytes).toFixed(1);
    const detail = `${node.frame.text}: ${sizeText(node.bytes)} in ${countText(node.blocks, "block")}, ${percent}%`;
    const bar = button("", () => {
      this.draw(node);
      node.bar.focus();
    });
    if (share * this.width >= NARROWEST_LABEL_PIXELS) {
      bar.append(
        node.frame.name,
        " ",
        element("span.place", sizeText(node.bytes), " ", node.frame.spot),
      );
    }
    Object.assign(bar, { tabIndex: -1, title: detail, value: node.bytes });
    Object.assign(bar.style, {
      left: `${100 * left}%`,
      width: `${100 * share}%`,
      top: `${row * ROW_PIXELS}px`,
    });
    bar.style.setProperty("--band", `var(${node.colour})`);
    bar.onfocus = bar.onpointerenter = () => {
      byId("flame-detail").textContent = detail;
    };
    bar.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      neighbourOf(node, event.key)?.bar?.focus();
    };
    node.bar = bar;
    this.rows = Math.max(this.rows, row + 1);
    this.host.append(bar);
    return bar;
  }
}
