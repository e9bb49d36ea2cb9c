// What the page is narrowed to. The legend, the flame graph and the table each add conditions, and
// a site is shown if it meets them all.

import { button, byId, element } from "./dom.js";
import { sizeElement, sizeText } from "./format.js";
import { bytesOf } from "./track.js";

export class Filter {
  /** onChange is called with the source of a change, or with nothing if all were cleared. */
  constructor(onChange) {
    this.onChange = onChange;
    this.conditions = new Map(); // by source, such as "frame": { key, label, matches(site) }
    byId("clear-filter").onclick = () => this.clear();
    addEventListener("keydown", (event) => {
      // In a search box, the key empties the box.
      if (event.key === "Escape" && !event.target.matches("input[type=search]")) this.clear();
    });
  }

  get isEmpty() {
    return !this.conditions.size;
  }

  keyOf(source) {
    return this.conditions.get(source)?.key;
  }

  /** Sets a source's condition, or removes it if there is none or it is the one already set. */
  toggle(source, condition) {
    if (!condition || condition.key === this.keyOf(source)) this.conditions.delete(source);
    else this.conditions.set(source, condition);
    this.onChange(source);
  }

  clear() {
    if (this.isEmpty) return;
    this.conditions.clear();
    this.onChange();
  }

  /** A view leaves out its own source, so that it goes on showing what else could be chosen. */
  matches(site, ignoredSource) {
    for (const [source, { matches }] of this.conditions) {
      if (source !== ignoredSource && !matches(site)) return false;
    }
    return true;
  }

  /** Shows the conditions, and how much of the holders' memory meets them. */
  show(holders) {
    byId("filter").hidden = this.isEmpty;
    byId("conditions").replaceChildren(
      ...[...this.conditions].map(([source, { label }]) => {
        const made = button(element("span.clipped", label), () => this.toggle(source, null));
        return Object.assign(made, {
          className: "condition",
          title: `Remove this condition: ${label}`,
        });
      }),
    );
    byId("filtered").replaceChildren(
      sizeElement(bytesOf(holders.filter(({ site }) => this.matches(site)))),
      ` of ${sizeText(bytesOf(holders))}`,
    );
  }
}
