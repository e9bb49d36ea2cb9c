// What is chosen (a process, a track, a grouping, a moment, a filter), and what each choice redraws.

import { bandsOf, groupingsOf, usefulGrouping } from "./bands.js";
import { Charts } from "./charts.js";
import { byId, showChoices } from "./dom.js";
import { Filter } from "./filter.js";
import { Flame } from "./flame.js";
import { numberText, sizeText } from "./format.js";
import { describeMoment } from "./moment.js";
import { depthsOf, usefulDepth } from "./paths.js";
import {
  chartNotes,
  failuresOn,
  firstDevice,
  isIdle,
  placeName,
  readProcess,
  showFigures,
} from "./process.js";
import { SiteTable } from "./sites.js";
import { readStacks } from "./stacks.js";
import { showVerdict } from "./verdict.js";

const report = JSON.parse(byId("data").textContent);
const reportStackAt = readStacks(report.stacks);
const chosen = { filter: new Filter(applyFilter) };
// What the reader has asked for, which each track follows if it can. The page picks the rest.
const wanted = { isTensors: true, grouping: null, depth: null };
const charts = new Charts(chosen, chooseMoment);
const flame = new Flame(chosen);
const siteTable = new SiteTable(chosen);

async function chooseProcess(index) {
  const main = document.querySelector("main");
  main.ariaBusy = true;
  const data = JSON.parse(document.querySelectorAll(".process-data")[index].textContent);
  const process = data && readProcess(data, reportStackAt);
  const isDrawn = process?.tracks.length > 0 && !isIdle(process);
  Object.assign(chosen, { process, track: null });
  chosen.filter.conditions.clear();
  chosen.filter.show([]);
  byId("process").value = index;
  byId("process-name").textContent = report.processes[index].label;
  byId("command").title = process?.command ?? "";
  byId("command").textContent = byId("command").title.replace(/^\/\S*\//, ""); // less its folder
  byId("figures").hidden = !process;
  for (const id of ["charts", "live", "sites"]) byId(id).hidden = !isDrawn;
  byId("no-memory").hidden = isDrawn;
  byId("no-memory").textContent = process
    ? "This process allocated no GPU memory."
    : "There is no room for this process's charts. Make a page of its trace alone.";
  if (isDrawn) {
    const places = new Map(process.tracks.map((track) => [track.device, placeName(track)]));
    byId("place").replaceChildren(...[...places].map(([device, name]) => new Option(name, device)));
    charts.showAll();
    chooseTrack(firstDevice(process), report.processes[index].ranOut);
    charts.showWork();
    await charts.show();
  } else if (process) {
    showFigures(process, null);
  }
  main.ariaBusy = false;
}

function chooseTrack(device, opensOnFailure = false) {
  const { process } = chosen;
  const here = process.tracks.filter((track) => track.device === device);
  const track = here.find((each) => each.isTensors === wanted.isTensors) ?? here[0];
  const { times, peak, last } = track.timeline;
  Object.assign(chosen, {
    track,
    segments: here.find((each) => !each.isTensors),
    failures: failuresOn(process, track),
    lanes: process.lanes.filter((lane) => lane.device < 0 || lane.device === device),
    peak: { state: peak, time: times[peak] },
    end: { state: last, time: process.duration / 1e9 },
  });
  chosen.moment = (opensOnFailure && chosen.failures.at(-1)) || chosen.peak;
  chosen.filter.conditions.clear();
  byId("place").value = device;
  byId("layer").hidden = here.length < 2;
  showChoices(
    byId("layer"),
    [
      ["Tensors", true],
      ["Segments", false],
    ],
    track.isTensors,
    (isTensors) => {
      wanted.isTensors = isTensors;
      chooseTrack(device);
    },
  );
  byId("chart-notes").textContent = chartNotes(process, track);
  showFigures(process, track);

  const holders = track.holdersAt(chosen.moment.state);
  const [groupings, depths] = [groupingsOf(track), depthsOf(track)];
  const offered = (choices, value) => choices.some(([, each]) => each === value);
  Object.assign(chosen, {
    groupings,
    depths,
    grouping: offered(groupings, wanted.grouping) ? wanted.grouping : usefulGrouping(holders),
    depth: offered(depths, wanted.depth) ? wanted.depth : usefulDepth(holders),
  });
  applyFilter();
}

function chooseGrouping(grouping) {
  chosen.grouping = wanted.grouping = grouping;
  showBands();
  siteTable.showChoice();
}

function chooseDepth(depth) {
  chosen.depth = wanted.depth = depth;
  // A path of one depth means nothing in another.
  if (chosen.filter.keyOf("frame")) chosen.filter.toggle("frame", null);
  else chooseMoment(chosen.moment);
}

function applyFilter(source) {
  // The flame graph's height may change, and the row that was chosen should stay under the pointer.
  const tableTop = byId("sites").getBoundingClientRect().top;
  showBands();
  if (source !== "row") return siteTable.show();
  siteTable.showChoice();
  scrollBy(0, byId("sites").getBoundingClientRect().top - tableTop);
}

function showBands() {
  const { track, grouping, groupings, filter } = chosen;
  Object.assign(chosen, bandsOf(track, grouping, filter));
  showChoices(byId("grouping"), groupings, grouping, chooseGrouping);
  charts.reset();
  chooseMoment(chosen.moment);
}

function chooseMoment(moment) {
  const { track, peak, end, failures } = chosen;
  const isPeak =
    moment.state === peak.state && moment.time === peak.time && moment !== end && !moment.failure;
  chosen.moment = isPeak ? peak : moment;
  const choices = [
    ["Peak", peak],
    ["End", end],
  ];
  if (failures.length)
    choices.push([failures.length > 1 ? "Last failure" : "Failure", failures.at(-1)]);
  showChoices(byId("moments"), choices, chosen.moment, chooseMoment);
  showChoices(byId("depths"), chosen.depths, chosen.depth, chooseDepth);
  chosen.holders = track.holdersAt(moment.state);
  chosen.filter.show(chosen.holders);
  describeMoment(chosen);
  charts.showMoment();
  flame.show();
}

function listProcesses() {
  const { processes, processCount } = report;
  const options = processes.map(({ label, peak, leaked, ranOut, isUnused }, index) => {
    if (isUnused) return new Option(`${label}: used no GPU, and is not counted`, index);
    const facts = [
      `peak ${sizeText(peak)}`,
      leaked && `leaked ${sizeText(leaked)}`,
      ranOut && "ran out of memory",
    ];
    return new Option(`${label}: ${facts.filter(Boolean).join(", ")}`, index);
  });
  const more = processCount - processes.filter((process) => !process.isUnused).length;
  if (more > 0) {
    const words = `${numberText(more)} more, which held less, ${more > 1 ? "are" : "is"} only in the verdict`;
    options.push(Object.assign(new Option(words), { disabled: true }));
  }
  byId("process").replaceChildren(...options);
  byId("process").hidden = options.length === 1;
  byId("process-name").hidden = options.length > 1;
}

function mostTellingProcess() {
  const [first] = report.processes.toSorted(
    (a, b) => b.ranOut - a.ranOut || b.leaked - a.leaked || b.peak - a.peak,
  );
  return report.processes.indexOf(first);
}

byId("process").onchange = (event) => chooseProcess(Number(event.target.value));
byId("place").onchange = (event) => chooseTrack(Number(event.target.value));
matchMedia("(prefers-color-scheme: dark)").onchange = () => chosen.track && charts.reset();
addEventListener("resize", () => {
  if (!chosen.track) return;
  charts.restyle();
  flame.draw();
});

byId("no-script").remove();
document.querySelector("main").hidden = false;
showVerdict(report, reportStackAt);
listProcesses();
await chooseProcess(mostTellingProcess());
performance.mark("drawn");
