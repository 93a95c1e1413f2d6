// usage: node run.js PACKAGES_FOLDER WAYPOST
//
// Runs http-cache-tests through a gateway whose cache has its default settings. The suite's own
// server listens on every address, so its handlers are served from here, on loopback.
"use strict";

const { spawn } = require("child_process");
const { once } = require("events");
const http = require("http");
const { createRequire } = require("module");
const fs = require("fs");
const os = require("os");
const path = require("path");
const readline = require("readline");

const [packages, waypost] = process.argv.slice(2);
const load = (file) => import(path.resolve(packages, "node_modules/http-cache-tests", file));

async function startOrigin() {
  const handlers = new Map();
  for (const name of ["config", "test", "state"]) handlers.set(name, (await load(`server/handle-${name}.mjs`)).default);
  const server = http.createServer((request, response) => {
    const [, name, ...rest] = request.url.split("?")[0].split("/");
    handlers.get(name)(rest, request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

async function addressOf(gateway) {
  for await (const line of readline.createInterface(gateway.stderr)) {
    const address = /listening on (127\.0\.0\.1:\d+)/.exec(line);
    if (address) return address[1];
    console.error(line);
  }
  throw new Error("the gateway did not start");
}

async function report(suites, results) {
  const { determineTestResult } = await load("lib/display.mjs");
  const pass = determineTestResult([{ tests: [{ id: "sample" }] }], "sample", { sample: true });
  const tests = suites.flatMap((suite) => suite.tests).filter((test) => test.id in results);
  for (const kind of ["required", "optimal"]) {
    const all = tests.filter((test) => (test.kind || "required") === kind);
    const left = all.filter((test) => determineTestResult(suites, test.id, results) !== pass);
    for (const { id } of left) console.log(`left (${kind}) ${id}: ${results[id][1] || "it depends on another"}`);
    console.log(`${kind}: ${all.length - left.length} of ${all.length}`);
  }
}

async function main() {
  const origin = await startOrigin();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "waypost-cache-tests-"));
  const table = path.join(folder, "waypost.toml");
  fs.writeFileSync(table, `
    log.access = "off"
    listener = [{ address = "127.0.0.1:0" }]
    upstream.origin = { servers = "127.0.0.1:${origin.address().port}", retry = false, eject = false }
    plugin.store = { type = "cache" }
    route = [{ prefix = "/", upstream = "origin", plugins = ["store"] }]`);
  const gateway = spawn(waypost, ["run", "-c", table], { stdio: ["ignore", "ignore", "pipe"] });
  try {
    const base = `http://${await addressOf(gateway)}`;
    const suites = [...(await load("tests/index.mjs")).default, (await load("tests/surrogate-control.mjs")).default];
    const { runTests, getResults } = await load("client/runner.mjs");
    await runTests(suites, createRequire(path.resolve(packages, "index.js"))("node-fetch"), false, base);
    await report(suites, getResults());
  } finally {
    gateway.kill();
    origin.close();
    fs.rmSync(folder, { recursive: true });
  }
}

main();
