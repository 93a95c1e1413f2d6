// The latest log records.

const RECORDS_SHOWN = 50;

/** @param {Place} place */
function requestFilters(place) {
  const chosen = Object.entries(place).filter(([name, value]) => name.startsWith("requests.") && value !== "");
  return chosen.map(([name, value]) => [name.slice("requests.".length), value]);
}

/**
 * The filters that have no box of their own, each as a link that removes it.
 * @param {Place} place
 */
function filtersView(place) {
  const filters = requestFilters(place).filter(([name]) => !document.getElementById(`requests.${name}`));
  return filters.map(([name, value]) => {
    const link = element("a.badge.chip", `${name}: ${value} ×`);
    link.setAttribute("href", urlWith({ [`requests.${name}`]: "" }));
    link.title = "Remove this filter";
    return link;
  });
}

/** @param {LogRecord} record */
function toneOf({ status, error, grpc_status: call }) {
  if (status >= 500) return "bad";
  return status >= 400 || error || call ? "warn" : "good";
}

/**
 * @param {LogRecord} record
 * @param {number} place In the list.
 */
function recordView(record, place) {
  const { route, version, consumer, upstream, server, plugin } = record;
  const explainButton = element("button.small.end", "Explain");
  explainButton.dataset.record = String(place);
  const facts = [
    requestsLink({ route: route || "unmatched" }, "", route ? `${route} ${version || ""}`.trim() : "no route"),
    consumer ? requestsLink({ consumer }, "", consumer) : record.client,
    upstream && `${upstream} ${server || ""}`.trim(),
    record.cache && `cache ${record.cache}${record.cache_reason ? ` (${record.cache_reason})` : ""}`,
    latencyText(record.duration_ms / 1000),
    `${record.time.slice(11, 23)} UTC`,
  ];
  const call = record.grpc_status && `gRPC status ${record.grpc_status}`;
  const why = [plugin, call, record.error, record.error_detail, record.reason];
  return element(
    "div.item",
    element(
      "div.line",
      requestsLink({ status: String(record.status) }, `.badge.${toneOf(record)}`, String(record.status)),
      element("code", `${record.method} `, element("span.quiet", record.host), record.path),
      explainButton,
    ),
    element("p.quiet.facts", ...facts.map((fact) => (fact ? element("span", fact) : null))),
    why.some(Boolean) ? element(`p.quiet.${toneOf(record)}`, why.filter(Boolean).join(": ")) : null,
  );
}

/** @param {LogRecord[] | string} records Or why there are none. */
function requestsView(records) {
  if (typeof records === "string") return [element("p.item.bad", records)];
  return records.length > 0 ? records.map(recordView) : [element("p.item.quiet", "No such request is remembered.")];
}
