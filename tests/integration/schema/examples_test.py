"""The schema accepts the project's own tables, and refuses bad ones."""

import json
import re
import tomllib
import unittest

from table_schema import ROOT, faults

GOOD = [
    'server.workers = "${env.WORKERS:-4}"',
    'server.watch = "${env.WATCH}"',
    'limits = { max_body = false, head_timeout = "${env.SECONDS}s", head = 4096 }',
    'upstream.a = { servers = "a:80", retry = false, eject = "${env.EJECT}", health = {} }',
    'upstream.a = { servers = ["a:80", { address = "b:80" }], retry.statuses = 503 }',
    'route = { path = "/", methods = "GET", sunset = 2027-06-30, respond.json = [1, { a = 2 }] }',
    'plugin.a = { type = "compress", encodings = "br", if = [{ prefix = "/a" }] }',
    'tracing = { otlp = "http://otel:4318", sample = "${env.SAMPLE}" }',
]

BAD = [
    "routes = []",
    'server.workers = "four"',
    "server.workers = 0",
    'server.workers = "1${env.DIGIT}"',
    "server.drain_delay = 5",
    'limits.max_body = "10 bananas"',
    "limits.max_body = true",
    'log.format = "xml"',
    'listener = [{ name = "main" }]',
    'errors.200.body = "fine"',
    "upstream.a.servers = []",
    'upstream.a = { servers = "a:80", retry = true }',
    'route = [{ path = "/", upsteam = "a" }]',
    'route = [{ path = "/", redirect = { to = "/a", status = 200 } }]',
    'route = [{ path = "/", timeouts.pool_idle = "1s" }]',
    'group = [{ name = "a", route = [{ path = "/" }] }]',
    'plugin.a.type = "teleport"',
    'plugin.a = { type = "cors", origins = "*", limit = 1 }',
    'tracing = { otlp = "http://otel:4318", sample = 10 }',
]


def faults_of(text: str) -> list[str]:
    # An editor checks a date as its text.
    return faults(json.loads(json.dumps(tomllib.loads(text), default=str)))


class Examples(unittest.TestCase):
    def test_the_tables_that_ship_are_valid(self) -> None:
        files = [*ROOT.glob("conf/**/*.toml"), *ROOT.glob("deploy/**/*.toml")]
        self.assertTrue(files)
        for file in files:
            with self.subTest(file=file):
                self.assertEqual(faults_of(file.read_text()), [])

    def test_the_tables_in_the_manual_are_valid(self) -> None:
        blocks = [(page, block) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
                  for block in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)]
        self.assertTrue(blocks)
        for page, block in blocks:
            with self.subTest(page=page, block=block):
                self.assertEqual(faults_of(block), [])

    def test_every_way_to_write_a_value_is_valid(self) -> None:
        for text in GOOD:
            with self.subTest(text):
                self.assertEqual(faults_of(text), [])

    def test_bad_tables_are_refused(self) -> None:
        for text in BAD:
            with self.subTest(text):
                self.assertNotEqual(faults_of(text), [])


if __name__ == "__main__":
    unittest.main()
