// Figures as text, in the units that the command's other reports use. Times are in seconds.

import { element } from "./dom.js";

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const WHOLE = new Intl.NumberFormat("en");
// Halves round as they do in C, so that the page and `summary` agree to the last digit.
const TENTHS = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  roundingMode: "halfEven",
  useGrouping: false,
});

function inSizeUnit(bytes) {
  let unit = 0;
  while (unit < SIZE_UNITS.length - 1 && bytes >= 1024 ** (unit + 1)) unit++;
  return [bytes / 1024 ** unit, SIZE_UNITS[unit]];
}

export function sizeText(bytes) {
  const [value, unit] = inSizeUnit(bytes);
  return `${unit === "B" ? value : TENTHS.format(value)} ${unit}`;
}

export function sizeTick(bytes) {
  const [value, unit] = inSizeUnit(bytes);
  return bytes ? `${Number(value.toFixed(3))} ${unit}` : "0";
}

export function shareText(part, whole) {
  const percent = Math.round((100 * part) / whole);
  return percent ? `${percent}%` : "<1%";
}

export const numberText = (number) => WHOLE.format(number);

export const countText = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A rounded figure, which shows the exact number on hover. */
export function sizeElement(bytes) {
  return Object.assign(element("data", sizeText(bytes)), {
    value: bytes,
    title: countText(bytes, "byte"),
  });
}

const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
const timeUnitFor = (seconds) => TIME_UNITS.find(([size]) => seconds >= size) ?? TIME_UNITS.at(-1);

export function durationText(seconds) {
  if (seconds >= 7200) return `${(seconds / 3600).toFixed(2)} h`;
  if (seconds >= 120) return `${(seconds / 60).toFixed(2)} min`;
  const [size, unit] = timeUnitFor(seconds);
  return `${(seconds / size).toFixed(unit === "ns" ? 0 : 2)} ${unit}`;
}

/** A time since the start, to the precision of `step`, in the unit that suits `latest`. */
export function timeText(seconds, step, latest = seconds) {
  const [size, unit] = timeUnitFor(latest);
  const decimals = Math.max(0, Math.ceil(-Math.log10(Math.max(step, 1e-9) / size) - 1e-6));
  if (latest < 120) return `${(seconds / size).toFixed(decimals)} ${unit}`;
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const twoDigits = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const clock = `${Math.floor(whole / 3600)}:${twoDigits(whole / 60)}:${twoDigits(whole)}`;
  return fraction ? `${clock}.${fraction}` : clock;
}

export const momentText = (seconds) => timeText(seconds, 1e-6);
