# mypy: allow-untyped-defs, no-check-untyped-defs, allow-untyped-calls, allow-subclassing-any
"""Checks of what the gateway has written into objects."""

CONTROLLER = "waypost.dev/gateway"


def check_conditions(thing, conditions, wanted):
    """Each of `wanted` is a condition's type and its status, which a reason may follow."""
    assert conditions, thing
    generation = thing["metadata"]["generation"]
    assert all(each.get("observedGeneration") == generation for each in conditions), thing
    found = {each["type"]: [each["status"], each["reason"]] for each in conditions}
    for name, words in wanted.items():
        assert found.get(name, [])[:len(words.split())] == words.split(), (name, conditions)


def own_entries(thing, gateway):
    """Those of a route or a policy that are about the Gateway of this name."""
    status = thing.get("status", {})
    return [each for each in status.get("parents", status.get("ancestors", []))
            if each["controllerName"] == CONTROLLER
            and each.get("parentRef", each.get("ancestorRef"))["name"] == gateway]


def check_status(thing, gateway, wanted):
    entries = ([thing.get("status", {})] if thing["kind"].startswith("Gateway")
               else own_entries(thing, gateway))
    assert entries, thing
    for entry in entries:
        check_conditions(thing, entry.get("conditions"), wanted)


def listeners_of(gateway):
    return {each["name"]: each for each in gateway.get("status", {}).get("listeners", [])}
