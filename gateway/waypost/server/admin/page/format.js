// Numbers and times in words.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
function compact(value) {
  return COMPACT.format(value < 10 ? Math.round(value * 10) / 10 : value);
}

/** @param {number} count */
function whole(count) {
  return count.toLocaleString("en");
}

/** @param {number} share */
function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${compact(share * 100)}%`;
}

/** @param {number} bytes */
function bytesText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${whole(Math.round((bytes / 1024 ** power) * 10) / 10)} ${units[power]}`;
}

/** @param {?number} seconds */
function latencyText(seconds) {
  if (seconds === null) return "–";
  return seconds < 1 ? `${COMPACT.format(Math.round(seconds * 1e5) / 100)} ms` : `${compact(seconds)} s`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
function spanText(seconds) {
  if (seconds >= 2 * 86400) return counted(Math.floor(seconds / 86400), "day");
  if (seconds >= 2 * 3600) return counted(Math.floor(seconds / 3600), "hour");
  if (seconds >= 120) return counted(Math.floor(seconds / 60), "minute");
  return counted(Math.floor(seconds), "second");
}

/**
 * @param {string} time
 * @param {string} now The gateway's clock, which the browser's may not agree with.
 */
function relativeTime(time, now) {
  const seconds = (Date.parse(time) - Date.parse(now)) / 1000;
  if (seconds >= 2) return `in ${spanText(seconds)}`;
  return seconds > -5 ? "just now" : `${spanText(-seconds)} ago`;
}

/** @param {string} time */
function dateText(time) {
  return time.replace("T", " ").replace("Z", " UTC");
}
