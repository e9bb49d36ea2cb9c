// The flame graph of what is live at one moment, with callers above what they call.

import { REST_COLOUR } from "./bands.js";
import { button, byId, element, searchWords } from "./dom.js";
import { countText, shareText, sizeElement, sizeText } from "./format.js";
import { pathOf } from "./paths.js";
import { makeFrame } from "./stacks.js";
import { bytesOf } from "./track.js";

const ROW_PIXELS = 22;
const NARROWEST_PIXELS = 2;
const NARROWEST_LABEL_PIXELS = 24;
const LONGEST_TRUNK = 3;

/** The first `length` frames of `route` lead to the node. A copy for each would be slow to make. */
function flameNode(frame, parent, colour, route) {
  const length = parent ? parent.length + 1 : 0;
  return { frame, route, length, parent, colour, bytes: 0, blocks: 0, children: new Map() };
}

const pathTo = ({ route, length }) => route.slice(0, length);
const startsWith = (path, start) => start.every((frame, i) => path[i] === frame);

/** A node has a band's colour if all of its bytes are in that band. */
function flameTree(holders, bandOf, depth) {
  const root = flameNode(makeFrame("all"), null, REST_COLOUR, []);
  for (const { site, bytes, blocks } of holders) {
    const { colour } = bandOf(site);
    let node = root;
    const route = pathOf(site, depth);
    for (const frame of route) {
      if (!node.children.has(frame))
        node.children.set(frame, flameNode(frame, node, colour, route));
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
    length: kept.parent.length,
    route: kept.route,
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

/** The node of a path, or undefined if nothing is live there. */
function nodeAt(node, path) {
  // A shortened trunk stands for several frames, so its children's paths are longer by several.
  if (node.length >= path.length) return node;
  const next = [...node.children.values()].find((child) =>
    startsWith(child.route, path.slice(0, child.length)),
  );
  return next && nodeAt(next, path);
}

/** The graph zooms to the frame that the filter has, so choosing a frame and zooming are one act. */
export class Flame {
  constructor(view) {
    this.view = view;
    this.host = byId("flame");
    byId("frame-search").oninput = () => this.draw();
  }

  show() {
    const { holders, filter, bandOf, depth } = this.view;
    this.holders = holders.filter(({ site }) => filter.matches(site, "frame"));
    this.root = flameTree(this.holders, bandOf, depth);
    if (depth !== "all") shortenTrunk(this.root);
    this.top = nodeAt(this.root, filter.keyOf("frame") ?? []);
    this.draw();
  }

  choose(node) {
    const [{ frame }, path] = [node, pathTo(node)];
    const { filter, depth } = this.view;
    const matches = (site) => startsWith(pathOf(site, depth), path);
    const label = `${frame.name} ${frame.spot}`.trim();
    filter.toggle("frame", path.length ? { key: path, label, matches } : null);
    this.top?.bar?.focus();
  }

  /** Finds the frames that have every word, and says how much lies under them. */
  search() {
    const words = searchWords("frame-search");
    const isFound = (frame) => words.every((word) => frame.text.toLowerCase().includes(word));
    this.isFound = words.length ? isFound : null;
    this.host.classList.toggle("searched", words.length > 0);
    if (!words.length) return byId("frames-found").replaceChildren();
    const { filter, depth } = this.view;
    const bytesAt = (each) =>
      bytesOf(
        this.holders.filter(({ site }) => filter.matches(site) && pathOf(site, each).some(isFound)),
      );
    const bytes = bytesAt(depth);
    const none = bytesAt("all") ? "only in All frames" : "no frame matches";
    byId("frames-found").replaceChildren(
      ...(bytes ? [sizeElement(bytes), `, ${shareText(bytes, this.top.bytes)}`] : [none]),
    );
  }

  /** Draws the graph so that the node `top` fills the width, under its callers. */
  draw() {
    const { top } = this;
    this.rows = 0;
    this.search();
    byId("flame-detail").textContent = top?.bytes
      ? "Click a frame to zoom in and filter the page by it, or one above to zoom out."
      : "";
    if (!top?.bytes) {
      const what = this.view.filter.isEmpty ? "Nothing" : "Nothing within the filter";
      this.host.style.height = "";
      this.host.replaceChildren(element("p.empty", `${what} is live at this moment.`));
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
    const bar = button("", () => this.choose(node));
    bar.classList.toggle("layer", node.frame.role === "layer");
    bar.classList.toggle("found", Boolean(node.parent && this.isFound?.(node.frame)));
    const spot = node.frame.role === "step" ? "" : node.frame.spot;
    if (share * this.width >= NARROWEST_LABEL_PIXELS) {
      bar.append(node.frame.name, " ", element("span.place", sizeText(node.bytes), " ", spot));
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
