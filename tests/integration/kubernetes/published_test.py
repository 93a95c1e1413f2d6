# mypy: allow-untyped-defs, no-check-untyped-defs, allow-untyped-calls, allow-subclassing-any
"""Applies the objects of the Gateway API's conformance tests, and checks what those expect.

The expectations are in core.yaml and extended.yaml. This is not the official runner.
"""

import collections
import json
import socket
import ssl
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import grpc  # type: ignore[import]
import yaml  # type: ignore[import]

from cluster import eventually, isolation
from cluster.api import ApiServer, path_of
from cluster.certificates import make_certificate
from cluster.installation import PUBLISHED, binding, install, new_token, read_objects
from cluster.objects import endpoint, slice_of, thing
from cluster.replica import Replica, fetch, table_for
from pods import Pod, joined
from statuses import CONTROLLER, check_conditions, check_status, listeners_of

INFRA = "gateway-conformance-infra"
WEB = "gateway-conformance-web-backend"
KINDS = {kind.lower(): kind for kind in (
    "GatewayClass", "Gateway", "HTTPRoute", "GRPCRoute", "ReferenceGrant", "BackendTLSPolicy",
    "EndpointSlice", "ConfigMap")}
OFFSET = 20000
SAMPLES = 500


def manifest(name):
    text = (PUBLISHED / f"manifests/{name}.yaml").read_text()
    return read_objects(text.replace("{GATEWAY_CLASS_NAME}", "waypost")
                        .replace("{GATEWAY_CONTROLLER_NAME}", CONTROLLER))


def key_in_infra(name):
    return name if "/" in name else f"{INFRA}/{name}"


def conditions_in(step):
    return {name: words for name, words in step.items() if name[0].isupper()}


class World:
    """The suite's base objects, with pods and EndpointSlices as a whole cluster would have them."""

    def __init__(self, folder):
        self.folder = folder
        self.api = ApiServer(folder)
        install(self.api)
        self.kubeconfig = self.api.write_kubeconfig("gateway", {"token": new_token(self.api)})
        self.pods = {}
        self.backend = make_certificate(folder, "backend", "DNS:abc.example.com",
                                        "DNS:other.example.com")
        self.site = make_certificate(folder, "site", "DNS:*.org", "DNS:*.wildcard.org")
        self.apply(manifest("base"))
        # The deployment's own rights, for the namespace and the Gateways of the suite.
        role = self.api.get("/apis/rbac.authorization.k8s.io/v1/namespaces/waypost/roles/waypost")
        role["metadata"] = {"namespace": INFRA, "name": "waypost"}
        for rule in role["rules"]:
            rule.pop("resourceNames", None)
        self.api.apply(
            role, binding(INFRA, "Role", "waypost"),
            *(binding(space, "ClusterRole", "waypost-secrets") for space in (INFRA, WEB)),
            self.site.as_secret(WEB, "certificate"),
            self.site.as_secret(INFRA, "tls-validity-checks-certificate"),
            self.backend.as_config_map(INFRA, "tls-checks-ca-certificate"),
            self.site.as_config_map(INFRA, "mismatch-ca-certificate"))

    def apply(self, objects):
        """Returns all that it has made."""
        made = [each for each in objects if each["kind"] != "Deployment"]
        for each in [each for each in made if "selector" in each.get("spec", {})]:
            pod = self.pod(f"{each['metadata']['namespace']}/{each['spec']['selector']['app']}")
            made.append(slice_of(each, [endpoint(pod.address)]))
        self.api.apply(*made)
        return made

    def pod(self, name):
        key = key_in_infra(name)
        if key not in self.pods:
            self.pods[key] = Pod(key, self.backend, speaks_grpc="/grpc-" in key)
        return self.pods[key]


class Published(unittest.TestCase):
    """A step's first key names the method that carries it out."""

    @classmethod
    def setUpClass(cls):
        cls.world = World(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.api = cls.world.api
        cls.addClassCleanup(cls.api.close)

    def follow(self, case):
        self.replica = None
        self.made = [path_of(each) for each in self.world.apply(manifest(case["manifest"]))]
        try:
            for step in case["steps"]:
                name, value = next(iter(step.items()))
                getattr(self, f"step_{name}")(value, step)
        finally:
            if self.replica:
                self.replica.stop()
            for path in self.made:
                self.api.request("DELETE", path)

    def path(self, reference):
        kind, _, name = reference.partition("/")
        key = name if kind == "gatewayclass" else key_in_infra(name or self.gateway)
        return path_of(thing(KINDS[kind], key))

    def step_serve(self, gateway, _step):
        if self.replica:
            self.replica.stop()
        self.gateway = gateway
        table = table_for(key_in_infra(gateway), self.world.kubeconfig, OFFSET)
        self.replica = Replica(self.world.folder, table, OFFSET + 1901)
        self.replica.wait_until_ready()

    def step_patch(self, reference, step):
        address = self.world.pod("infra-backend-v1").address
        self.api.patch(self.path(reference),
                       json.loads(json.dumps(step["json"]).replace("POD_IP", address)))

    def step_trust(self, name, _step):
        self.api.apply(self.world.backend.as_config_map(INFRA, name))

    def step_delete(self, reference, _step):
        self.api.request("DELETE", self.path(reference))
        self.made.remove(self.path(reference))

    def step_status(self, reference, step):
        def check():
            found = self.api.get(self.path(reference))
            check_status(found, self.gateway, conditions_in(step))
            if "parents" in step:
                self.assertEqual(len(found["status"]["parents"]), step["parents"])

        eventually(check)

    def step_listeners(self, names, _step):
        eventually(lambda: self.assertCountEqual(
            listeners_of(self.api.get(self.path("gateway"))), names))

    def step_listener(self, name, step):
        def check():
            gateway = self.api.get(self.path("gateway"))
            listener = listeners_of(gateway).get(name, {})
            check_conditions(gateway, listener.get("conditions"), conditions_in(step))
            if "attachedRoutes" in step:
                self.assertEqual(listener["attachedRoutes"], step["attachedRoutes"])
            if "supportedKinds" in step:
                kinds = {each["kind"] for each in listener.get("supportedKinds", [])}
                self.assertLessEqual(set(step["supportedKinds"]), kinds)
                self.assertEqual(bool(kinds), bool(step["supportedKinds"]))

        eventually(check)

    def send(self, target, step):
        headers = {"Host": step.get("host", "gateway.example"), **step.get("headers", {}),
                   "Answer-With": json.dumps(step.get("backend_sets", {}))}
        tls = None
        if "tls" in step:
            tls = (ssl.create_default_context(cafile=self.world.site.cert), step["tls"])
            # OpenSSL takes no wildcard as wide as *.org.
            tls[0].check_hostname = False
        return fetch(OFFSET + step.get("port", 443 if tls else 80), target,
                     step.get("method", "GET"), headers, tls)

    def step_get(self, target, step):
        addresses = self.api.get(self.path("gateway")).get("status", {}).get("addresses")
        self.assertTrue(addresses and addresses[0]["type"])
        if "shares" in step:
            return self.check_shares(lambda: self.send(target, step).headers["Pod"], step["shares"])
        eventually(lambda: self.check_answer(target, step, self.send(target, step)))
        for name in step.get("mirrored", []):
            eventually(lambda: self.assertIn(target, self.world.pod(name).seen))

    def check_answer(self, target, step, answer):
        self.assertEqual(answer.status, step.get("code", 200), step)
        if "location" in step:
            self.assertEqual(answer.headers["Location"],
                             step["location"].replace("HOST", "gateway.example"))
        self.check_fields(joined(answer.headers), step.get("answer", {}))
        if "to" in step:
            self.assertEqual(answer.headers["Pod"], key_in_infra(step["to"]), step)
        if answer.status != 200 or step.get("method") == "HEAD":
            return
        seen = answer.json()
        wanted = {"path": target, "host": step.get("host", "gateway.example"),
                  **step.get("sees", {"headers": step.get("headers", {})})}
        self.assertEqual((seen["method"], seen["path"], seen["headers"]["host"], seen["sni"]),
                         (step.get("method", "GET"), wanted["path"], wanted["host"],
                          step.get("sni")))
        self.check_fields(seen["headers"], wanted)

    def check_fields(self, found, wanted):
        for name, value in wanted.get("headers", {}).items():
            self.assertEqual(found.get(name.lower()), str(value).replace(", ", ","), name)
        for name in wanted.get("absent", []):
            self.assertNotIn(name.lower(), found)

    def check_shares(self, send, shares):
        def check():
            counts = collections.Counter(send() for _ in range(SAMPLES))
            for name, share in shares.items():
                self.assertAlmostEqual(counts[key_in_infra(name)] / SAMPLES, share,
                                       delta=0.05 if share else 0)

        eventually(check)

    def step_mirror(self, target, step):
        def check():
            seen = self.world.pod(step["to"]).seen
            seen.clear()
            for _ in range(SAMPLES):
                self.send(target, {})
            self.assertAlmostEqual(seen.count(target) / SAMPLES / step["share"], 1, delta=0.15)

        eventually(check)

    def step_labelled(self, target, step):
        for _ in range(100):
            seen = self.send(target, {}).json()
            self.assertEqual(key_in_infra(seen["headers"][step["by"]]), seen["pod"])

    def step_h2c(self, target, step):
        head = subprocess.run(["curl", "--silent", "--include", "--http2-prior-knowledge",
                               f"http://127.0.0.1:{OFFSET + 80}{target}"],
                              check=True, capture_output=True, text=True).stdout
        self.assertRegex(head, f"(?s)^HTTP/2 200.*pod: {key_in_infra(step['to'])}")

    def step_websocket(self, target, _step):
        # A text frame and a binary one, each with a mask of zeros.
        frames = b"\x81\x82\0\0\0\0hi" + b"\x82\x82\0\0\0\0\xff\x00"
        with socket.create_connection(("127.0.0.1", OFFSET + 80)) as client:
            client.sendall(f"GET {target} HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\n"
                           "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                           "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode())
            with client.makefile("rb") as stream:
                self.assertIn(b" 101 ", stream.readline())
                while stream.readline().strip():
                    continue
                client.sendall(frames)
                self.assertEqual(stream.read(len(frames)), frames)

    def step_grpc(self, method, step):
        options = [("grpc.default_authority", step.get("host", "gateway.example"))]
        with grpc.insecure_channel(f"127.0.0.1:{OFFSET + 80}", options) as channel:
            def call():
                try:
                    metadata = list(step.get("headers", {}).items())
                    return channel.unary_unary(method)(b"", metadata=metadata).decode()
                except grpc.RpcError as error:
                    return error.code().value[0]

            if "shares" in step:
                return self.check_shares(call, step["shares"])
            wanted = step.get("grpc_status") or key_in_infra(step["to"])
            eventually(lambda: self.assertEqual(call(), wanted, step))


def add_cases(level):
    cases = yaml.safe_load(Path(__file__).with_name(f"{level}.yaml").read_text())
    for name, case in cases.items():
        setattr(Published, f"test_{level}_{name}", lambda self, case=case: self.follow(case))


if __name__ == "__main__":
    if not PUBLISHED.exists():
        print(f"This needs the Gateway API's own objects in {PUBLISHED}.")
        sys.exit(isolation.SKIPPED)
    isolation.enter()
    add_cases("core")
    add_cases("extended")
    unittest.main()
