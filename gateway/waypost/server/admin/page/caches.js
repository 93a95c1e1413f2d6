// Each cache: how often it spares the upstream, and how full it is.

/** @param {CacheFigures} cache */
function cacheView({ name, size, bytes, entries, evictions, requests }) {
  const spared = requests.hit + requests.stale + requests.collapsed;
  const asked = spared + requests.revalidated + requests.miss;
  const facts = [
    `${bytesText(bytes)} of ${bytesText(size)}`,
    counted(entries, "answer"),
    counted(evictions, "eviction"),
    `${counted(asked, "lookup")} since the start`,
  ];
  const ratio = asked > 0 ? `${percent(spared / asked)} hits` : "unused";
  return element(
    "div.item",
    element("div.line", element("code", name), element("span.badge.end", ratio)),
    element("p.quiet.facts", ...facts.map((fact) => element("span", fact))),
  );
}
