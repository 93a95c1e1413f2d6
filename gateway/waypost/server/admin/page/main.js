// Polls the gateway and answers the controls.

const REFRESH_MS = 2000;
// With no answer for this long the page says so, though it goes on waiting.
const SILENCE_MS = 3000;
const TYPING_PAUSE_MS = 150;
const PAGE_SIZE = 20;
// The controls whose ids are parts of the place.
const PLACE_CONTROLS = /** @type {(keyof Place)[]} */ (
  Object.keys(USUAL_PLACE).filter((name) => document.getElementById(name))
);

/** @type {?Status} */
let shownStatus = null;
/** @type {LogRecord[]} */
let shownRecords = [];
// The filters that those were found by.
let shownFilters = "";
/** @type {?string[][]} */
let explained = null;
// So that a click goes to what was under the pointer.
let isPointerDown = false;
let refreshTimer = 0;
let silenceTimer = 0;
// An answer is shown only if no later question has been asked.
let newestRefresh = 0;
let newestExplain = 0;

/**
 * @param {string} text
 * @param {"good" | "warn" | "bad"} tone
 */
function showState(text, tone) {
  show(byId("state"), [new Text(text)]);
  byId("state").className = `badge ${tone}`;
}

function pageNumber() {
  return Math.min(Math.max(parseInt(currentPlace().page, 10) || 1, 1), 1e6);
}

/** @param {Status["routes"]} routes */
function showPager({ found, items }) {
  const start = (pageNumber() - 1) * PAGE_SIZE;
  const range = `${whole(start + 1)}–${whole(start + items.length)}`;
  byId("range").textContent = found === 0 ? "No route matches" : `${range} of ${counted(found, "route")}`;
  control("previous").disabled = start === 0;
  control("next").disabled = start + items.length >= found;
}

/** @param {Status} status */
function showReload({ last_reload: reload, time }) {
  const isRefused = reload !== null && !reload.succeeded;
  const isNews = !shownStatus || JSON.stringify(shownStatus.last_reload) !== JSON.stringify(reload);
  byId("refused").hidden = !isRefused;
  byId("reload-card").hidden = isRefused;
  show(byId("refusal"), isRefused ? reloadView(reload, time) : []);
  show(byId("reload"), isRefused ? [] : reloadView(reload, time));
  if (isRefused && isNews) scrollToCarets(byId("refusal"));
}

/**
 * @param {Status} status
 * @param {Upstream[]} upstreams
 */
function showDashboard(status, upstreams) {
  if (!status.ready) showState("Draining", "warn");
  else if (status.last_reload && !status.last_reload.succeeded) showState("Serving an older table", "warn");
  else showState("Serving", "good");
  const facts = `Version ${status.waypost} · table ${status.table.hash} · up ${spanText(status.uptime)}`;
  show(byId("facts"), [new Text(facts)]);
  byId("sign-in").hidden = byId("trouble").hidden = true;
  byId("dashboard").hidden = byId("window").hidden = false;
  byId("dashboard").classList.remove("stale");
  byId("forget").hidden = savedToken() === "";
  byId("versions-card").hidden = status.versions.found === 0;
  byId("certificates-card").hidden = status.certificates.found === 0;
  byId("caches-card").hidden = status.caches.length === 0;
  byId("servers-card").hidden = upstreams.length === 0;
  byId("unmatched-card").hidden = status.unmatched.recent.requests === 0;

  showReload(status);
  show(byId("totals"), totalsView(status));
  show(byId("routes"), status.routes.items.map((route) => routeView(route, status.window)));
  show(byId("unmatched"), unmatchedView(status));
  show(byId("versions"), versionsView(status));
  show(byId("servers"), serversView(upstreams, status.time));
  show(byId("certificates"), certificatesView(status));
  show(byId("caches"), status.caches.map(cacheView));
  showPager(status.routes);

  const hasNewTable = shownStatus !== null && shownStatus.table.hash !== status.table.hash;
  shownStatus = status;
  if (hasNewTable && explained) explain(explained, `Renewed for table ${status.table.hash}.`);
}

/**
 * @param {LogRecord[] | string} records
 * @param {Place} place
 */
function showRequests(records, place) {
  const filters = JSON.stringify(requestFilters(place));
  if (!control("live").checked && filters === shownFilters) return;
  shownFilters = filters;
  shownRecords = typeof records === "string" ? [] : records;
  show(byId("filters"), filtersView(place));
  show(byId("requests"), requestsView(records));
}

/** @param {string} message Empty for none. */
function showSignIn(message) {
  newestRefresh += 1;
  stopWatchingSilence();
  saveToken("");
  showState("Locked", "warn");
  shownStatus = null;
  byId("facts").textContent = "";
  byId("sign-in-error").textContent = message;
  for (const id of ["dashboard", "window", "forget", "trouble", "refused"]) byId(id).hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function showRefusedToken() {
  if (savedToken() === "") return showSignIn(shownStatus ? "The gateway now needs a token." : "");
  if (shownStatus) return showSignIn("The token has changed, and the old one is refused.");
  const isOdd = /[^!-~]/.test(savedToken());
  const hint = " It holds a space or a character beyond ASCII, which may be a stray.";
  showSignIn(`That token was refused.${isOdd ? hint : ""}`);
}

/** @param {string} reason */
function showTrouble(reason) {
  showState("No answer", "bad");
  const age = shownStatus ? ` The figures are from ${dateText(shownStatus.time)}.` : "";
  byId("trouble").textContent = `Cannot read the gateway's status; trying again. ${reason}${age}`;
  byId("trouble").hidden = false;
  byId("dashboard").classList.add("stale");
}

function stopWatchingSilence() {
  clearTimeout(silenceTimer);
  silenceTimer = 0;
}

/** @param {number} delay */
function refreshAfter(delay) {
  newestRefresh += 1;
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refresh, delay, newestRefresh);
}

/**
 * @param {Place} place
 * @returns {Promise<[Status, {upstreams: Upstream[]}, LogRecord[] | string]>}
 */
function askGateway(place) {
  const span = ["window", control("window").value];
  const callers = Math.min(Math.abs(parseInt(place.callers, 10)) || 1, MOST_CALLERS);
  const offset = (pageNumber() - 1) * PAGE_SIZE;
  const routes = { search: place.search.normalize(), order: control("order").value, offset };
  const choice = Object.entries({ ...routes, limit: PAGE_SIZE, callers }).map(([name, value]) => [name, String(value)]);
  const filters = [...requestFilters(place), ["limit", String(RECORDS_SHOWN)]];
  return Promise.all([
    getJson("status", [span, ...choice]),
    getJson("upstreams", [span]),
    // A filter that is half typed is no fault of the gateway.
    getJson("requests", filters).then((body) => body.requests, messageOf),
  ]);
}

/** @param {number} turn */
async function refresh(turn) {
  const place = currentPlace();
  silenceTimer = silenceTimer || setTimeout(showTrouble, SILENCE_MS, "It has stopped answering.");
  try {
    const [status, { upstreams }, records] = await askGateway(place);
    stopWatchingSilence();
    if (turn !== newestRefresh) return;
    // A reload may have left fewer routes.
    if (pageNumber() > 1 && status.routes.items.length === 0) return changePlace({ page: "" }, 0);
    if (!isPointerDown) {
      showDashboard(status, upstreams);
      showRequests(records, place);
    }
  } catch (error) {
    if (turn !== newestRefresh) return;
    stopWatchingSilence();
    if (error instanceof TokenNeeded) return showRefusedToken();
    showTrouble(`${messageOf(error).replace(/\.$/, "")}.`);
  }
  if (!document.hidden) refreshAfter(REFRESH_MS);
}

/**
 * @param {Partial<Place>} changes
 * @param {number} delay
 */
function changePlace(changes, delay) {
  history.replaceState(null, "", urlWith(changes));
  refreshAfter(delay);
}

// After the URL has changed, or at the start.
function followPlace() {
  const place = currentPlace();
  for (const name of PLACE_CONTROLS) {
    control(name).value = place[name];
    // A menu that lacks the value shows none.
    if (control(name).value === "") control(name).value = USUAL_PLACE[name];
  }
  refreshAfter(0);
}

/**
 * @param {string[][]} parameters
 * @param {?string} remark
 */
async function explain(parameters, remark) {
  const turn = ++newestExplain;
  explained = parameters;
  let view;
  try {
    view = explanationView(await getJson("explain", parameters), parameters);
  } catch (error) {
    view = [element("p.bad", messageOf(error))];
  }
  if (turn === newestExplain) show(byId("explanation"), remark ? [...view, element("p.quiet", remark)] : view);
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const link = target.closest("a");
  const record = shownRecords[Number(target.dataset.record)];
  if (record && shownStatus) {
    fillExplainForm(record, shownStatus.versioning);
    explain(explainParameters(), `For request ${record.request_id}, which got ${record.status}.`);
    byId("explain-card").scrollIntoView({ block: "start" });
  } else if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    history.pushState(null, "", link.search || "?");
    followPlace();
    if (link.hash) byId(link.hash.slice(1)).scrollIntoView({ block: "start" });
  }
}

for (const name of PLACE_CONTROLS) {
  const page = name.startsWith("requests.") ? {} : { page: "" };
  const follow = () => changePlace({ [name]: control(name).value, ...page }, TYPING_PAUSE_MS);
  byId(name).addEventListener("input", follow);
  byId(name).addEventListener("change", follow);
}
byId("previous").addEventListener("click", () => changePlace({ page: String(pageNumber() - 1) }, 0));
byId("next").addEventListener("click", () => changePlace({ page: String(pageNumber() + 1) }, 0));
byId("headers").addEventListener("input", fitHeadersBox);
byId("explain").addEventListener("submit", (event) => {
  event.preventDefault();
  explain(explainParameters(), null);
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const token = control("token").value.trim();
  const fault = tokenFault(token);
  control("token").value = "";
  if (fault) return showSignIn(fault);
  saveToken(token);
  refreshAfter(0);
});
byId("forget").addEventListener("click", () => {
  saveToken("");
  location.reload();
});
byId("dashboard").addEventListener("click", onClick);
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(type, (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    isPointerDown = type === "pointerdown" && target.closest("a, button") !== null;
  });
}
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && byId("sign-in").hidden) refreshAfter(0);
});
addEventListener("popstate", followPlace);
followPlace();
