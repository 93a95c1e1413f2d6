"""Holds the schema and the loader to each other, by what `waypost check` says of probe tables."""

import functools
import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

from table_schema import ROOT, Node, Table, faults, forms, tables

# Too far from any real word to draw a "did you mean".
NONSENSE = "zzqqzzqqzz"

# What the loader needs beside a key before it reads that key.
COMPANIONS: dict[str, Node] = {
    "route": {"prefix": "/", "upstream": "app"},
    "group": {"prefix": "/", "upstream": "app"},
    "tracing": {"otlp": "https://collector.example"},
    "kubernetes": {"gateway": "infra/edge"},
    "listener": {"tls": {"cert": "site.pem", "key": "site.key"}},
    "jwtPlugin": {"jwks_url": "https://issuer.example"},
    "listenerTlsAcme": {"acme": "shop.example"},
    "oidcPlugin": {"issuer": "https://issuer.example"},
    "rateLimitPlugin": {"redis": "rediss://redis.example"},
}

# These are read only beside "script", which then takes the place of any other action.
SCRIPT_KEYS = {"config", "limits"}

# Keys that the loader knows only in order to say why they do not belong.
REFUSED = {"group": {"name", "path", "group"}, "routeTimeouts": {"pool_idle"},
           "routeRetry": {"budget_percent"}}

PROBES: list[object] = [True, False, 7, NONSENSE, [], [NONSENSE], {}]
WRONG_TYPE = re.compile(r'^"\w+" (takes .*, not |takes a table|cannot be an empty list)')


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def document(table: Table, content: Node) -> Node:
    """A whole route table that has `content` in the place of `table`."""
    content = COMPANIONS.get(table.name, {}) | content
    if "script" in table.keys and SCRIPT_KEYS & content.keys() and "script" not in content:
        content = {key: content[key] for key in content if key != "upstream"} | {"script": "a.lua"}
    if table.name.endswith("Plugin"):
        content = {"type": table.keys["type"]["enum"][0]} | content
    if table.outer is None:
        return content
    return document(table.outer, {table.key: {table.entry: content} if table.entry else content})


def errors(table: Table, content: Node) -> set[str]:
    sections = document(table, content).items()
    return errors_in("".join(f"{key} = {as_toml(value)}\n" for key, value in sections))


@functools.cache
def errors_in(text: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "probe.toml")
        file.write_text(text)
        Path(folder, "a.lua").write_text("function on_request() end request = on_request")
        check = subprocess.run([os.environ["WAYPOST_BINARY"], "check", "-c", file],
                               capture_output=True, text=True)
    assert check.returncode in (0, 1), check.stderr
    return set(re.findall(r"^\S+: error: (.*)", check.stderr.replace(folder, ""), re.MULTILINE))


def listed(messages: set[str]) -> set[str]:
    """What the loader expected in the place of NONSENSE."""
    lists = re.findall(f'^unknown .* "{NONSENSE}"; expected (.*)', "\n".join(messages), re.M)
    return set(re.findall(r'"([^"]+)"', " ".join(lists)))


def words_in_the_loader() -> list[str]:
    sources = [*ROOT.glob("gateway/waypost/config/**/*.cc"), *ROOT.glob("plugins/*/*.cc")]
    text = "".join(source.read_text() for source in sources)
    return sorted(set(re.findall(r'"([a-z][a-z0-9_]*)"', text)))


def keys_of_the_loader(table: Table) -> set[str]:
    if keys := listed(errors(table, {NONSENSE: 1})):
        return keys
    # The error leaves out a long list, so try every word that could be a key.
    words = set(words_in_the_loader()) | set(table.keys)
    content = {word: NONSENSE for word in words if word != "type" or "type" not in table.keys}
    messages = "\n".join(errors(table, content))
    return words - set(re.findall(r'^unknown key "(\w+)"', messages, re.MULTILINE))


def distinct_tables() -> list[Table]:
    first: dict[str, Table] = {}
    for table in tables():
        first.setdefault(table.name, table)
    return list(first.values())


def settings() -> Iterator[tuple[Table, str, Node]]:
    """Every key, but for the one that picks a plugin's type."""
    for table in distinct_tables():
        for key, node in table.keys.items():
            if not (table.name.endswith("Plugin") and key == "type"):
                yield table, key, node


def is_size(node: Node) -> bool:
    return any(name == "size" for name, _ in forms(node))


class SchemaAndLoader(unittest.TestCase):
    def test_tables_have_the_same_keys(self) -> None:
        for table in tables():
            with self.subTest(table=str(table)):
                self.assertIs(table.node["additionalProperties"], False)
                self.assertEqual(keys_of_the_loader(table) - REFUSED.get(table.name, set()),
                                 set(table.keys))

    def test_the_same_keys_are_required(self) -> None:
        for table in distinct_tables():
            with self.subTest(table=str(table)):
                given = set(COMPANIONS.get(table.name, {})) | {"type"}
                required = set(table.node.get("required", [])) - given
                missing = "\n".join(errors(table, {}))
                for key in required:
                    self.assertRegex(missing, f'missing key "{key}"|has no {key}s')
                complete = errors(table, dict.fromkeys(set(table.keys) - given, NONSENSE))
                for message in errors(table, {}) - complete:
                    for key in re.findall(r'^missing key "(\w+)"', message):
                        self.assertIn(key, required)

    def test_the_plugin_types_are_the_same(self) -> None:
        plugins = [table for table in tables() if table.name.endswith("Plugin")]
        self.assertEqual(listed(errors(plugins[0], {"type": NONSENSE})),
                         {plugin.keys["type"]["enum"][0] for plugin in plugins})

    def test_keys_have_the_same_choices(self) -> None:
        for table, key, node in settings():
            with self.subTest(table=str(table), key=key):
                choices = {choice for _, form in forms(node) for choice in form.get("enum", [])
                           if isinstance(choice, str)}
                self.assertEqual(listed(errors(table, {key: NONSENSE})), choices)

    def test_whole_numbers_have_the_same_bounds(self) -> None:
        for table, key, node in settings():
            if is_size(node):
                continue
            with self.subTest(table=str(table), key=key):
                bounds = {f'"{key}" must be from {form["minimum"]} to {form["maximum"]}'
                          for _, form in forms(node) if "maximum" in form}
                messages = "\n".join(errors(table, {key: 2**50}))
                self.assertEqual(set(re.findall(r'"\w+" must be from [^;\n]+', messages)), bounds)

    def test_sizes_have_the_same_bounds(self) -> None:
        sizes = [(table, key, form) for table, key, node in settings() if is_size(node)
                 for _, form in forms(node) if "minimum" in form]
        self.assertTrue(sizes)
        for table, key, form in sizes:
            with self.subTest(table=str(table), key=key):
                least, most = form["minimum"], form.get("maximum")
                self.assertEqual(f'"{key}" must be at least {least} bytes'
                                 in errors(table, {key: 0}), least > 0)
                self.assertEqual(
                    re.findall(r"may be at most (\d+) bytes", "".join(errors(table, {key: 2**50}))),
                    [] if most is None else [str(most)])

    def test_keys_take_the_same_kinds_of_value(self) -> None:
        for table, key, node in settings():
            usual = errors(table, {})
            for probe in PROBES:
                with self.subTest(table=str(table), key=key, value=probe):
                    caused = errors(table, {key: probe}) - usual
                    if faults(probe, node):
                        self.assertTrue(caused, "only the schema refuses this")
                    else:
                        self.assertEqual(list(filter(WRONG_TYPE.search, caused)), [])

    def test_keys_have_a_description_and_a_default_that_is_valid(self) -> None:
        for table, key, node in settings():
            with self.subTest(table=str(table), key=key):
                self.assertTrue(node["description"])
                if "default" in node:
                    self.assertEqual(faults(node["default"], node), [])


if __name__ == "__main__":
    unittest.main()
