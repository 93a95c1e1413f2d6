// The admin port's JSON, and the token that it may need.

/**
 * @typedef {{requests: number, errors: number, refusals: number, p95: ?number}} Figures
 * @typedef {Figures & {p50: ?number, p99: ?number, errors_now: number,
 *                      statuses: Record<string, number>, steps: Figures[]}} Recent
 * @typedef {{requests: number, errors: number, refusals: number, recent: Recent}} Traffic
 * @typedef {{name: string, seconds: number, step: number, last_step: number}} Span
 * @typedef {{name: string, version: ?string, match: string, target: string, takes_search?: boolean,
 *            operation?: string, deprecated?: boolean, traffic: Traffic}} Route
 * @typedef {{requests: number, first_seen: string, last_seen: string}} Visits
 * @typedef {Visits & {consumer: ?string, refused: number, routes: string[], routes_found: number}} Caller
 * @typedef {{version: ?string, deprecated: ?string, sunset: ?string, routes: number, traffic: Traffic,
 *            callers: Caller[], callers_found: number, callers_complete: boolean}} Version
 * @typedef {{time: string, succeeded: boolean, report: string}} Reload
 * @typedef {{host: string, expires: ?string, renews: ?string, error: ?string, retries: ?string}} Certificate
 * @typedef {{name: string, size: number, bytes: number, entries: number, evictions: number,
 *            requests: Record<string, number>}} CacheFigures
 * @typedef {{waypost: string, time: string, uptime: number, ready: boolean,
 *            table: {hash: string, routes: number}, last_reload: ?Reload,
 *            versioning: {header: ?string, query: ?string}, window: Span,
 *            traffic: Traffic, unmatched: Traffic, certificates: {found: number, items: Certificate[]},
 *            unmatched_paths: {found: number, complete: boolean, items: (Visits & {path: string})[]},
 *            routes: {found: number, items: Route[]}, caches: CacheFigures[],
 *            versions: {found: number, items: Version[]}}} Status
 * @typedef {{address: string, host: string, backup: boolean, healthy: boolean, state: string,
 *            reason: ?string, in_flight: number, silent: boolean,
 *            recent: {attempts: number, failures: number},
 *            last_failure: ?{time: string, reason: string}}} Server
 * @typedef {{name: string, servers: Server[]}} Upstream
 * @typedef {Record<string, string | string[] | boolean>} TestedFields
 * @typedef {{time: string, request_id: string, client: string, listener: string, method: string,
 *            scheme: string, host: string, path: string, route: string, status: number,
 *            duration_ms: number, version?: string, requested_version?: string, consumer?: string,
 *            grpc_status?: number, plugin?: string, reason?: string, error?: string,
 *            error_detail?: string, upstream?: string, server?: string, cache?: string, cache_reason?: string,
 *            matched_on?: {headers?: TestedFields, query?: TestedFields}}} LogRecord
 * @typedef {{route: ?string, status: ?number, version: ?string, params: Record<string, string>,
 *            upstream: ?string, forward: ?string, location?: string, detail?: string, source?: string,
 *            plugins: string[], rejected: {route: string, reason: string}[]}} Explanation
 */

const TOKEN_KEY = "waypost-admin-token";
const LONGEST_TOKEN = 4096;
const PATIENCE_MS = 30000;

class TokenNeeded extends Error {}

function savedToken() {
  return sessionStorage.getItem(TOKEN_KEY) || "";
}

/** @param {string} token Empty to forget it. */
function saveToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/**
 * Why no request could carry this token, or null.
 * @param {string} token
 */
function tokenFault(token) {
  if (token === "") return "Enter the token.";
  if (token.length > LONGEST_TOKEN) return "That is too long to be the token.";
  return /\p{Cc}/u.test(token) ? "That token holds a control character. Copy it again." : null;
}

/**
 * @param {string} path Relative, so that the page also works under a proxy's prefix.
 * @param {string[][]} parameters
 * @returns {Promise<any>}
 */
async function getJson(path, parameters = []) {
  // A header holds bytes, and the gateway compares them with UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode(savedToken()));
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const answer = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      signal: patience.signal,
    });
    if (answer.status === 401) throw new TokenNeeded("The admin token was refused.");
    const body = await answer.json();
    if (!answer.ok) throw new Error(body.detail);
    return body;
  } finally {
    clearTimeout(timer);
  }
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
