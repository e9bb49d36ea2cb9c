// The table of one track's sites.

import { button, byId, disclosure, element, searchWords, swatch } from "./dom.js";
import { countText, numberText, sizeElement } from "./format.js";
import { differencesOf, framesOfRow, readsAs, rowsOf } from "./rows.js";
import { briefFrameElement, stackElement } from "./stacks.js";

const FIRST_ROWS = 25;

const textCell = (text) => Object.assign(element("div.clipped", text), { title: text });
const sizeCell = (bytes) => (bytes ? sizeElement(bytes) : element("span.dim", "–"));

function mostCell(bytes, { isMostExact = true }) {
  if (isMostExact || !bytes) return sizeCell(bytes);
  const title = "The highest sum among the states that the chart keeps";
  return element("span", Object.assign(element("span.dim", "≥ "), { title }), sizeElement(bytes));
}

// A model's tensors all have the same library and kind, so those columns take their `modelTitle`.
const COLUMNS = [
  { title: "Site", value: (row) => (row.stack ? framesOfRow(row)[0] : row.lead)?.text ?? "" },
  {
    title: "Library",
    modelTitle: "Module",
    value: (row) => (row.category ? row.layer : row.library) ?? "",
    cell: textCell,
  },
  {
    title: "Kind",
    modelTitle: "Category",
    value: (row) => row.category ?? row.kind ?? "",
    cell: textCell,
  },
  { title: "At the peak", value: (row) => row.atPeak.bytes, cell: sizeCell, isNumber: true },
  { title: "At the end", value: (row) => row.atEnd.bytes, cell: sizeCell, isNumber: true },
  { title: "Most held", value: (row) => row.mostBytes ?? 0, cell: mostCell, isNumber: true },
  { title: "Allocated", value: (row) => row.total.bytes, cell: sizeCell, isNumber: true },
  { title: "Blocks", value: (row) => row.total.blocks, cell: numberText, isNumber: true },
];

function chainOf([first, ...callers], nameOf) {
  const via = callers.map((caller) => ` ← ${nameOf(caller)}`).join("");
  return [briefFrameElement(first), element("span.dim", via)];
}

/** Two calls in one C++ function differ only in their place, which its parameters would hide. */
function withoutParameters(frame) {
  return { ...frame, name: frame.name.replace(/(?<=\w)[<(].*/, "") };
}

function stackDisclosure(site, ...summary) {
  const line = element("summary.clipped", ...summary);
  line.title = line.textContent;
  return disclosure("details", line, () => [
    stackElement(site.stack),
    site.api ? element("p.stack.dim", `from ${site.api}`) : "",
  ]);
}

function remainderCell({ lead }) {
  if (!lead) return element("span.dim", "smaller sites, summed");
  const words = element("span.dim", " ← smaller call stacks, summed");
  return element("span", briefFrameElement(lead), words);
}

function siteMatches(site, words) {
  site.searchText ??= [
    site.library,
    site.kind,
    site.api,
    site.category,
    site.layer,
    site.lead?.text,
    ...(site.stack?.frames ?? []).map((frame) => frame.text),
  ]
    .join("\n")
    .toLowerCase();
  return words.every((word) => site.searchText.includes(word));
}

function rowElement(tag, row, firstCell, lastCell) {
  const cells = COLUMNS.slice(1).map(({ isNumber, cell, value }) =>
    element(isNumber ? "td.number" : "td", cell(value(row), row)),
  );
  return element(tag, element("td", firstCell), ...cells, element("td", lastCell));
}

export class SiteTable {
  constructor(view) {
    this.view = view;
    this.column = COLUMNS.find((column) => column.isNumber);
    this.isDescending = true;
    this.headers = COLUMNS.map((column) =>
      element(
        column.isNumber ? "th.number" : "th",
        button(column.title, () => this.sortBy(column)),
      ),
    );
    byId("site-columns").append(...this.headers, element("td"));
    byId("search").oninput = () => this.show();
    byId("more-sites").onclick = () => this.show(4 * this.limit);
  }

  sortBy(column) {
    this.isDescending = column === this.column ? !this.isDescending : Boolean(column.isNumber);
    this.column = column;
    this.show(this.limit);
  }

  sorted(rows) {
    const { value, isNumber } = this.column;
    const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    return rows.toSorted((a, b) => compare(value(a), value(b)) * (this.isDescending ? -1 : 1));
  }

  show(limit = FIRST_ROWS) {
    this.limit = limit;
    const { track, filter } = this.view;
    const words = searchWords("search");
    const found = [...track.sites, ...track.rests.filter((rest) => rest.total.blocks)].filter(
      (site) => filter.matches(site, "row") && (!words.length || siteMatches(site, words)),
    );
    const rows = this.sorted(rowsOf(track, found));
    this.drawn = [];
    byId("site-rows").replaceChildren(...rows.slice(0, limit).map((row) => this.makeRow(row)));
    this.showChoice();

    const isModel = track.rests.some((rest) => rest.category);
    this.headers.forEach((header, i) => {
      const order = this.isDescending ? "descending" : "ascending";
      header.ariaSort = COLUMNS[i] === this.column ? order : null;
      header.firstChild.textContent = (isModel && COLUMNS[i].modelTitle) || COLUMNS[i].title;
    });
    const stackCount = (sites) => new Set(sites.map((site) => site.stack).filter(Boolean)).size;
    const [matches, all] = [stackCount(found), stackCount(track.sites)];
    const listed = countText(all, "call stack");
    byId("site-count").textContent = matches < all ? `${numberText(matches)} of ${listed}` : listed;
    byId("more-sites").hidden = rows.length <= limit;
  }

  /** Marks the chosen row and renews the colours, and leaves unfolded what is unfolded. */
  showChoice() {
    const { filter, bandOf } = this.view;
    for (const { key, sites, choice, mark } of this.drawn) {
      choice.ariaPressed = filter.keyOf("row") === key;
      const colours = new Set(sites.map((site) => bandOf(site).colour));
      const colour = colours.size === 1 ? [...colours][0] : "--band-rest";
      mark?.style.setProperty("--band", `var(${colour})`);
    }
  }

  /** A row that chooses its sites when it is clicked, except where a click unfolds it. */
  choosable(tag, row, firstCell, condition, mark) {
    const choice = button("Filter", null);
    const made = rowElement(tag, row, firstCell, choice);
    made.onclick = ({ target }) => {
      const isSelecting = !getSelection().isCollapsed && target !== choice;
      if (!target.closest("details, .unfold") && !isSelecting)
        this.view.filter.toggle("row", condition);
    };
    this.drawn.push({ key: condition.key, sites: row.sites ?? [row], choice, mark });
    return made;
  }

  makeRow(row) {
    const { key, sites, stack } = row;
    const matches = (site) => readsAs(site, key);
    if (!stack) {
      const cell = remainderCell(row);
      return this.choosable("tr", row, cell, { key, matches, label: cell.textContent });
    }
    const frames = framesOfRow(row);
    const condition = { key, matches, label: `${frames[0].name} ${frames[0].spot}` };
    const mark = swatch("--band-rest");
    const count = sites.length > 1 && element("span.count", countText(sites.length, "stack"));
    const summary = [count, mark, " ", ...chainOf(frames, (caller) => caller.brief)];
    if (!count) return this.choosable("tr", row, stackDisclosure(row, ...summary), condition, mark);

    const cell = element("details", element("summary.clipped", ...summary));
    const made = this.choosable("tr", row, cell, condition, mark);
    cell.ontoggle = () => this.showMembers(made, sites, cell.open ? FIRST_ROWS : 0);
    return made;
  }

  /** Puts the first of a row's sites under it, in place of those that are there. */
  showMembers(row, unsorted, limit) {
    while (row.nextSibling?.matches(".member")) row.nextSibling.remove();
    this.drawn = this.drawn.filter(({ choice }) => choice.isConnected);
    const sites = this.sorted(unsorted);
    const differences = differencesOf(sites);
    const members = sites.slice(0, limit).map((site, i) => this.makeMember(site, differences[i]));
    if (limit && sites.length > limit) {
      const more = button("Show more stacks", () => this.showMembers(row, sites, 4 * limit));
      members.push(element("tr.member", element("td", more)));
    }
    row.after(...members);
    this.showChoice();
  }

  makeMember(site, differences) {
    const summary = differences.length
      ? chainOf(differences.map(withoutParameters), (frame) => `${frame.name} ${frame.spot}`)
      : [element("span.dim", "only the frames that they share")];
    const label = `one call stack of ${framesOfRow(site)[0].brief}`;
    const condition = { key: site, label, matches: (other) => other === site };
    return this.choosable("tr.member", site, stackDisclosure(site, ...summary), condition);
  }
}
