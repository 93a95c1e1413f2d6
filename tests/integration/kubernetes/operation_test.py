# mypy: allow-untyped-defs, no-check-untyped-defs, allow-untyped-calls, allow-subclassing-any
"""The gateway in a cluster that changes and fails, under the rights of its deployment."""

import collections
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from api_front import Front
from cluster import ROOT, eventually, isolation
from cluster.api import PORT, ApiServer, path_of
from cluster.certificates import make_certificate
from cluster.installation import DEPLOYMENT, binding, install, new_token, read_objects
from cluster.objects import endpoint, route, rule, service, slice_of, thing
from cluster.replica import BINARY, Replica, fetch, table_for
from pods import Pod
from statuses import check_conditions, check_status, listeners_of, own_entries

EDGE = thing("Gateway", "waypost/edge")
GATEWAY = path_of(EDGE)
LEASE = path_of(thing("Lease", "waypost/waypost-edge"))
WRITES = "this replica now writes the status"


def setUpModule():
    global folder, api, one, two
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    api = ApiServer(folder)
    unittest.addModuleCleanup(api.close)
    install(api)
    one, two = Pod("one"), Pod("two")
    api.apply(thing("Namespace", "shop"), thing("Namespace", "bank"))
    for key, pod in (("shop/shop-v1", one), ("shop/shop-v2", two), ("bank/vault", two)):
        api.apply(service(key), slice_of(service(key), [endpoint(pod.address)]))


def plugin_filter(name):
    return {"type": "ExtensionRef",
            "extensionRef": {"group": "waypost.dev", "kind": "Plugin", "name": name}}


def oidc_plugin(name):
    return f"""
        [plugin.{name}]
        type = "oidc"
        issuer = "http://127.0.0.1:1"
        client_id = "{name}"
        cookie_secret = "{name * 32}"
    """


def header_filter(name, value):
    return {"type": "RequestHeaderModifier",
            "requestHeaderModifier": {"set": [{"name": name, "value": value}]}}


def https_listener(secret, space="waypost"):
    return {"name": "https", "protocol": "HTTPS", "port": 443,
            "tls": {"certificateRefs": [{"name": secret, "namespace": space}]},
            "allowedRoutes": {"namespaces": {"from": "All"}}}


def config_map(name):
    return {"group": "", "kind": "ConfigMap", "name": name}


def tls_policy(backend, **validation):
    return thing("BackendTLSPolicy", "shop/tls", spec={
        "targetRefs": [{"group": "", "kind": "Service", "name": backend}],
        "validation": validation})


def grant(key, source_kind, source_space, kind):
    source = {"group": "gateway.networking.k8s.io", "kind": source_kind, "namespace": source_space}
    return thing("ReferenceGrant", key,
                 spec={"from": [source], "to": [{"group": "", "kind": kind}]})


class Case(unittest.TestCase):
    def setUp(self):
        self.kubeconfig = api.write_kubeconfig("gateway", {"token": new_token(api)})
        self.made = set()
        self.addCleanup(lambda: [api.request("DELETE", path) for path in self.made])

    def apply(self, *things):
        api.apply(*things)
        self.made |= {path_of(each) for each in things}

    def delete(self, what):
        api.request("DELETE", path_of(what))
        self.made.remove(path_of(what))

    def add_listener(self, listener):
        api.patch(GATEWAY, [{"op": "add", "path": "/spec/listeners/-", "value": listener}])
        self.addCleanup(api.patch, GATEWAY, [{"op": "remove", "path": "/spec/listeners/1"}])

    def set_tls(self, **sides):
        api.patch(GATEWAY, {"spec": {"tls": sides}})
        self.addCleanup(api.patch, GATEWAY, {"spec": {"tls": None}})

    def table(self, more="", offset=8000):
        return table_for("waypost/edge", self.kubeconfig, offset) + more

    def launch(self, table, **options):
        replica = Replica(folder, table, **options)
        self.addCleanup(replica.stop)
        return replica

    def start(self, more="", offset=8000):
        return self.launch(self.table(more, offset), admin_port=offset + 1901).wait_until_ready()

    def through_front(self, user=None):
        front = Front(api.context)
        user = user or {"token": new_token(api)}
        self.kubeconfig = api.write_kubeconfig("front", user, front.url)
        return front

    def expect(self, target, outcome, port=8080, **options):
        """`outcome` is the name of the pod that answers, or else the status."""
        def check():
            answer = fetch(port, target, **options)
            self.assertEqual(answer.headers["Pod"] or answer.status, outcome, target)

        eventually(check)

    def expect_status(self, what, **wanted):
        eventually(lambda: check_status(api.get(path_of(what)), "edge", wanted))

    def expect_listener(self, name, **wanted):
        def check():
            gateway = api.get(GATEWAY)
            check_conditions(gateway, listeners_of(gateway).get(name, {}).get("conditions"), wanted)

        eventually(check)


class Routes(Case):
    def test_a_bad_object_blocks_no_other_and_passes_no_guard_by(self):
        broken = rule("/", "shop-v1")
        broken["matches"] = [{"path": {"type": "RegularExpression", "value": "/(a"}}]
        lost = route("shop/lost", rule("/lost", "absent", header_filter("Content-Length", "1")))
        bad = route("shop/bad", broken)
        partly = route("shop/partly", rule("/good", "shop-v2"),
                       rule("/framing", "shop-v1", header_filter("Content-Length", "1")))
        unguarded = route("shop/unguarded", rule("/admin", "shop-v1", plugin_filter("absent")))
        self.apply(bad, lost, partly, unguarded, route("shop/rest", rule("/", "shop-v1")))
        replica = self.start()
        for target, outcome in (("/good", "two"), ("/framing", 500), ("/admin", 500), ("/", "one")):
            self.expect(target, outcome)
        self.expect_status(bad, Accepted="False UnsupportedValue")
        self.expect_status(partly, Accepted="True", PartiallyInvalid="True UnsupportedValue")
        self.expect_status(lost, Accepted="False", ResolvedRefs="False BackendNotFound")
        self.expect_status(unguarded, ResolvedRefs="False")
        replica.reload(self.table('[plugin.absent]\ntype = "rate_limit"\nlimit = 1000'))
        self.expect("/admin", "one")
        self.expect_status(unguarded, ResolvedRefs="True")

    def test_text_is_never_expanded(self):
        text = "${env.HOME} ${file./etc/hostname} ${path} $${a"
        moved = {"type": "URLRewrite", "urlRewrite": {
            "path": {"type": "ReplaceFullPath", "replaceFullPath": "/${env.HOME}"}}}
        self.apply(route("shop/text", rule("/", "shop-v1", header_filter("X-A", text), moved),
                         rule("/:id/*rest", "shop-v2")))
        self.start()
        seen = fetch(8080, "/7/a").json()
        self.assertEqual((seen["pod"], seen["headers"]["x-a"], seen["path"]),
                         ("one", text, "/$%7Benv.HOME%7D"))

    def test_a_mirror_crosses_no_namespace_without_a_grant(self):
        mirror = {"type": "RequestMirror", "requestMirror": {
            "backendRef": {"namespace": "bank", "name": "vault", "port": 80}}}
        mirrored = route("shop/mirrored", rule("/", "shop-v1", mirror))
        self.apply(mirrored)
        self.start()
        self.expect_status(mirrored, ResolvedRefs="False RefNotPermitted")
        self.expect("/ungranted", "one")
        self.apply(grant("bank/shop", "HTTPRoute", "shop", "Service"))
        self.expect_status(mirrored, ResolvedRefs="True")
        self.expect("/granted", "one")
        eventually(lambda: self.assertIn("/granted", two.seen))
        self.assertNotIn("/ungranted", two.seen)

    def test_a_grpc_route_leaves_other_requests_to_an_http_route(self):
        calls = route("bank/calls", {"matches": [{"method": {"service": "api"}}]})
        self.apply(route("shop/web", rule("/", "shop-v1")), calls | {"kind": "GRPCRoute"})
        self.start()
        self.expect("/api/a", "one")
        self.expect("/api/a", 503, headers={"Content-Type": "application/grpc"})

    def test_an_expression_goes_before_the_prefix_that_it_starts_with(self):
        cases = ((r"^/q/[0-9]+$", "/q", "/q/1"), (r"/v1\.0/[0-9]+", "/v1.0", "/v1.0/1"),
                 (r"\/z\/[0-9]+", "/z", "/z/1"), ("/w/x", "/w/x", "/w/x"))
        rules = [rule(prefix, "shop-v1") for _, prefix, _ in cases]
        rules += [rule("/", "shop-v2") | {"matches": [
            {"path": {"type": "RegularExpression", "value": regex}}]} for regex, _, _ in cases]
        self.apply(route("shop/web", *rules))
        self.start()
        for _, _, target in cases:
            self.expect(target, "two")
            self.expect(target + "/more", "one")

    def test_the_tables_routes_rank_among_them(self):
        self.apply(route("shop/web", rule("/", "shop-v1"), rule("/tie", "shop-v1")))
        self.start("""
            [[listener]]
            address = "127.0.0.1:8000"
            [[route]]
            prefix = ["/internal", "/tie"]
            respond = { status = 403 }
        """)
        for target, outcome in (("/internal/a", 403), ("/tie", 403), ("/a", "one")):
            self.expect(target, outcome)
        self.expect("/a", 404, 8000)

    def test_a_plugin_of_the_server_blocks_a_path_on_a_host_that_a_route_names(self):
        self.apply(route("shop/web", rule("/", "shop-v1"), hostnames=["shop.example"]))
        block = '[plugin.block]\ntype = "respond"\nstatus = 403\nif = { prefix = "/internal" }'
        self.launch(self.table(block).replace("[server]", '[server]\nplugins = ["block"]')
                    ).wait_until_ready()
        for target, outcome in (("/internal/a", 403), ("/a", "one")):
            self.expect(target, outcome, headers={"Host": "shop.example"})

    def test_cors_takes_every_host_of_a_scheme(self):
        cors = {"type": "CORS", "cors": {"allowOrigins": ["https://*"]}}
        self.apply(route("shop/web", rule("/", "shop-v1", cors)))
        self.start()
        for origin, granted in (("https://a.example", True), ("http://a.example", False)):
            answer = fetch(8080, "/", headers={"Origin": origin})
            self.assertEqual(answer.headers["Access-Control-Allow-Origin"] == origin, granted)

    def test_the_share_of_a_missing_backend_fails(self):
        shared = rule("/", "shop-v1")
        shared["backendRefs"].append({"name": "absent", "port": 80})
        self.apply(route("shop/shared", shared))
        self.start()
        self.assertEqual({fetch(8080, "/").status for _ in range(60)}, {200, 500})

    def test_a_backend_that_cannot_be_checked_gets_no_plain_text(self):
        policy = tls_policy("shop-v1", hostname="a.example", wellKnownCACertificates="System",
                            subjectAltNames=[{"type": "Hostname", "hostname": "b.example"}])
        self.apply(policy, route("shop/web", rule("/", "shop-v1")))
        self.start()
        self.assertEqual(fetch(8080, "/").status, 500)
        self.expect_status(policy, Accepted="False Invalid")

    def test_a_backend_is_shown_the_gateways_certificate(self):
        own, shown = (make_certificate(folder, name, f"DNS:{name}.example")
                      for name in ("own", "shown"))
        strict = service("shop/strict", 8443)
        pod = Pod("strict", own, client_ca=shown)
        self.apply(strict, slice_of(strict, [endpoint(pod.address)]),
                   route("shop/web", rule("/", "strict")), own.as_config_map("shop", "ca"),
                   tls_policy("strict", hostname="own.example",
                              caCertificateRefs=[config_map("ca")]))
        self.set_tls(backend={"clientCertificateRef": {"name": "shown"}})
        self.start()
        self.expect_status(EDGE, ResolvedRefs="False InvalidClientCertificateRef")
        self.expect("/", 502)
        self.apply(shown.as_secret("waypost", "shown"))
        self.expect("/", "strict")

    def test_a_plugins_own_path_yields_to_a_route_of_a_closer_host(self):
        staff = rule("/staff", "shop-v1", plugin_filter("login"))
        self.apply(route("shop/any", staff),
                   route("shop/same", staff, rule("/", "shop-v1"), hostnames=["same.example"]),
                   route("bank/all", rule("/", "vault"), hostnames=["all.example"]),
                   route("bank/part", rule("/part", "vault"), hostnames=["part.example"]))
        self.start(oidc_plugin("login"))
        for name, is_plugins in (("any", True), ("same", True), ("all", False), ("part", True)):
            answer = fetch(8080, "/oauth2/logout", headers={"Host": f"{name}.example"})
            self.assertEqual("Signed out" in answer.text, is_plugins, name)

    def test_a_plugin_that_a_rule_cannot_run_fails_it(self):
        exact = rule("/exact", "shop-v1", plugin_filter("rest"))
        exact["matches"][0]["path"]["type"] = "Exact"
        halves = rule("/halves", "shop-v1")
        halves["backendRefs"].append(
            {"name": "shop-v2", "port": 80, "filters": [plugin_filter("cors")]})
        web = route("shop/web", rule("/id", "shop-v1", plugin_filter("id")), exact, halves,
                    rule("/rest", "shop-v1", plugin_filter("rest")))
        self.apply(web)
        self.start("""
            [plugin]
            id = { type = "headers", request.set.X-Id = "${param.id}" }
            rest = { type = "headers", request.set.X-Rest = "${rest}" }
            cors = { type = "cors", origins = "https://a.example" }
        """)
        self.assertEqual([fetch(8080, path).status for path in ("/id", "/exact", "/halves")],
                         [500] * 3)
        self.assertEqual(fetch(8080, "/rest/a").json()["headers"]["x-rest"], "/a")
        self.expect_status(web, PartiallyInvalid="True")
        self.assertIn("uses ${param.id}", str(api.get(path_of(web))["status"]))

    def test_a_rule_with_no_backends_blocks_every_spelling(self):
        blocked = rule("/private", "shop-v1") | {"backendRefs": []}
        self.apply(route("shop/web", blocked, rule("/lost", "absent"), rule("/", "shop-v1")))
        self.start()
        for target, status in (("/private", 500), ("/PRIVATE", 400), ("/private;a", 400),
                               ("/lost", 500), ("/LOST", 200)):
            self.assertEqual(fetch(8080, target).status, status, target)

    def test_rules_and_backends_of_one_route_share_no_stored_answer(self):
        def for_tenant(name):
            return rule("/", "shop-v1", plugin_filter("store")) | {
                "matches": [{"headers": [{"name": "Tenant", "value": name}]}]}

        def seen(field, headers):
            return fetch(8080, "/", headers=headers).json()["headers"][field]

        trial = rule("/", "shop-v1", plugin_filter("store"))
        trial["backendRefs"] = [trial["backendRefs"][0] | {"filters": [header_filter("Arm", arm)]}
                                for arm in "ab"]
        self.apply(route("shop/web", for_tenant("a"), for_tenant("b"), trial))
        self.start('[plugin.store]\ntype = "cache"\ndefault_ttl = "1h"')
        before = len(one.seen)
        self.assertEqual([seen("tenant", {"Tenant": name}) for name in "abab"], list("abab"))
        self.assertEqual({seen("arm", {}) for _ in range(40)}, {"a", "b"})
        self.assertEqual(len(one.seen) - before, 4)

    def test_a_loose_spelling_passes_no_guard_of_another_rule_by(self):
        rest = rule("/", "shop-v1")
        rest["backendRefs"].append(
            {"name": "shop-v2", "port": 80, "filters": [plugin_filter("keys")]})
        self.apply(route("shop/web", rule("/admin", "shop-v1", plugin_filter("keys")), rest))
        self.start('[plugin.keys]\ntype = "api_key"\nkeys = { app = "a-long-and-random-key" }')
        for target, outcomes in (("/admin", {401}), ("/ADMIN", {400}), ("/other", {200, 401})):
            self.assertEqual({fetch(8080, target).status for _ in range(40)}, outcomes)

    def test_they_show_under_their_names_beside_the_tables_own(self):
        posting = rule("/cart", "shop-v1")
        posting["matches"][0]["method"] = "POST"
        calls = route("shop/web", {"matches": [{"method": {"service": "api"}}]})
        self.apply(route("shop/web", posting, rule("/items", "shop-v2")),
                   calls | {"kind": "GRPCRoute"})
        replica = self.start('[[route]]\npath = "/own"\nrespond = { status = 202 }')
        self.expect("/cart", "one", method="POST")
        self.expect("/cart", 404)
        self.expect("/own", 202)
        self.assertRegex(replica.admin("/routes").text, r'(?s)"shop/web".*"/cart".*"POST"')
        self.assertIn("shop/shop-v2:80", replica.admin("/explain?url=http://a.example/items").text)
        status = replica.admin("/status?search=shop-v2").json()
        self.assertEqual(
            [(each["name"], each["match"], each["target"]) for each in status["routes"]["items"]],
            [("shop/web", "/cart/** /items/**",
              "upstream shop/shop-v1:80; upstream shop/shop-v2:80")])
        self.assertEqual(status["traffic"]["requests"], 3)
        self.assertRegex(replica.admin("/metrics").text,
                         r'waypost_requests_total\{route="shop/web".*"200".* 1\n')

    def test_a_table_with_an_error_holds_up_no_change(self):
        replica = self.start()
        self.assertNotEqual(replica.reload("[broken").status, 200)
        self.apply(route("shop/web", rule("/", "shop-v1")))
        self.expect("/", "one")
        self.assertIn("needs a restart", replica.reload(self.table().replace("/edge", "/b")).text)
        self.apply(route("shop/web", rule("/", "shop-v2")))
        self.expect("/", "two")


class Listeners(Case):
    def test_a_secret_needs_a_grant_and_a_right_and_is_renewed(self):
        def trusting(certificate):
            return ssl.create_default_context(cafile=certificate.cert), "shop.example"

        first, second = (make_certificate(folder, name, "DNS:shop.example") for name in "ab")
        self.apply(first.as_secret("bank", "site"), route("shop/web", rule("/", "shop-v1")))
        self.add_listener(https_listener("site", "bank"))
        replica = self.start()
        self.expect_listener("https", ResolvedRefs="False RefNotPermitted")
        self.apply(grant("bank/edge", "Gateway", "waypost", "Secret"))
        self.expect_listener("https", ResolvedRefs="False InvalidCertificateRef")
        replica.wait_for_log("cannot list secrets: 403")
        self.expect("/", "one")
        api.apply(binding("bank", "ClusterRole", "waypost-secrets"))
        self.expect("/", "one", 8443, tls=trusting(first))
        self.apply(second.as_secret("bank", "site"))
        self.expect("/", "one", 8443, tls=trusting(second))

    def test_a_client_needs_a_certificate_unless_the_gateway_says_otherwise(self):
        site, friend, stranger = (make_certificate(folder, name, f"DNS:{name}.example")
                                  for name in ("site", "friend", "stranger"))

        def expect_admitted(*wanted):
            def is_admitted(certificate):
                context = ssl.create_default_context(cafile=site.cert)
                if certificate:
                    context.load_cert_chain(certificate.cert, certificate.key)
                with suppress(OSError):
                    return fetch(8443, "/", tls=(context, "site.example")).status == 200
                return False

            eventually(lambda: self.assertEqual(
                tuple(filter(is_admitted, (friend, stranger, None))), wanted))

        def validation(name, **more):
            return {"validation": {"caCertificateRefs": [config_map(name)], **more}}

        self.apply(site.as_secret("waypost", "site"), friend.as_config_map("waypost", "ca"),
                   route("shop/web", rule("/", "shop-v1")))
        self.add_listener(https_listener("site"))
        self.set_tls(frontend={"default": validation("ca")})
        self.start()
        expect_admitted(friend)
        self.apply(stranger.as_config_map("waypost", "ca"))
        expect_admitted(stranger)

        insecure = validation("ca", mode="AllowInsecureFallback")
        self.set_tls(frontend={"perPort": [{"port": 443, "tls": insecure}]})
        expect_admitted(friend, stranger, None)
        self.expect_status(EDGE, InsecureFrontendValidationMode="True ConfigurationChanged")

        self.set_tls(frontend={"perPort": [{"port": 443, "tls": validation("absent")}]})
        self.expect_listener("https", Accepted="False NoValidCACertificate")
        expect_admitted()
        self.assertNotIn("Insecure", str(api.get(GATEWAY)["status"]))
        self.expect("/", "one")

    def test_a_proxy_protocol_header_names_the_client(self):
        self.apply(route("shop/web", rule("/", "shop-v1")))
        self.start("proxy_protocol = true")
        with socket.create_connection(("127.0.0.1", 8080)) as client:
            client.sendall(b"PROXY TCP4 203.0.113.7 192.0.2.1 40000 80\r\n"
                           b"GET / HTTP/1.1\r\nHost: a.example\r\nConnection: close\r\n\r\n")
            self.assertIn(b'"x-forwarded-for": "203.0.113.7"', client.makefile("rb").read())
        self.assertRaises(OSError, fetch, 8080, "/")

    def test_they_bind_only_the_given_address(self):
        self.start()
        self.expect("/", 404)
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.2", 8080))

    def test_a_name_that_no_secret_can_have_holds_nothing_up(self):
        self.add_listener(https_listener("a,b"))
        self.start()
        self.expect_listener("https", ResolvedRefs="False InvalidCertificateRef")

    def test_a_port_that_is_taken_is_reported_and_tried_again(self):
        self.add_listener({"name": "other", "protocol": "HTTP", "port": 81})
        with socket.create_server(("127.0.0.1", 8081)):
            self.start()
            self.expect_listener("other", Accepted="False PortUnavailable")
            self.expect_listener("http", Programmed="True")
        self.expect_listener("other", Programmed="True")
        self.expect("/", 404, 8081)

    def test_an_upgrade_keeps_them_open(self):
        self.apply(route("shop/web", rule("/", "shop-v1")))
        replica = self.start()
        replica.process.send_signal(signal.SIGUSR2)
        while replica.process.poll() is None:
            self.assertEqual(fetch(8080, "/").status, 200)
        self.assertEqual(fetch(8080, "/").status, 200)
        replica.wait_for_log("serving 1 route with")
        # No other gateway runs among these processes.
        [successor] = [int(path.parent.name) for path in Path("/proc").glob("[0-9]*/cmdline")
                       if str(replica.table).encode() in path.read_bytes()]
        os.kill(successor, signal.SIGTERM)
        self.assertEqual(os.waitpid(successor, 0)[1], 0)


class Endpoints(Case):
    def test_a_pod_drains_and_no_table_is_compiled(self):
        web = service("shop/web")
        self.apply(web, slice_of(web, [endpoint(one.address)]), route("shop/web", rule("/", "web")))
        replica = self.start()
        table = re.search(r"waypost_config_info.*", replica.admin("/metrics").text)[0]
        with ThreadPoolExecutor(1) as pool:
            held = pool.submit(fetch, 8080, "/?held=1")
            self.addCleanup(one.release.set)
            eventually(lambda: self.assertIn("/?held=1", one.seen))
            leaving = endpoint(one.address, ready=False, serving=True, terminating=True)
            self.apply(slice_of(web, [leaving, endpoint(two.address)]))
            eventually(lambda: self.assertEqual(
                {fetch(8080, "/").headers["Pod"] for _ in range(5)}, {"two"}))
            self.apply(slice_of(web, [leaving]))
            self.expect("/", "one")
            self.apply(slice_of(web, [endpoint(two.address, ready=False)]))
            self.expect("/", 503)
            one.release.set()
            self.assertEqual(held.result().status, 200)
        self.assertIn(table, replica.admin("/metrics").text)

    def test_no_request_fails_while_they_and_the_routes_change(self):
        web = service("shop/web")
        self.apply(web, slice_of(web, [endpoint(one.address)]), route("shop/web", rule("/", "web")))
        self.start()

        def churn():
            for turn in range(40):
                self.apply(slice_of(web, [endpoint((one, two)[turn % 2].address)]),
                           route("shop/other", rule(f"/{turn}", "shop-v1")))

        with ThreadPoolExecutor(1) as pool:
            changes = pool.submit(churn)
            while not changes.done():
                self.assertEqual(fetch(8080, "/").status, 200)
            changes.result()
        self.expect("/39", "one")

    def test_a_slice_of_names_cannot_lead_to_the_admin_port(self):
        web = service("shop/web", 9901)
        self.apply(web, slice_of(web, [endpoint("127.0.0.1")]) | {"addressType": "FQDN"},
                   route("shop/web", rule("/", "web")))
        self.start()
        self.assertEqual(fetch(8080, "/healthz").status, 503)

    def test_a_table_may_name_a_service_with_no_gateway(self):
        def table(port):
            return f"""
                kubernetes.kubeconfig = "{self.kubeconfig}"
                admin.address = "127.0.0.1:9901"
                listener = [{{ address = "127.0.0.1:8080" }}]
                upstream.app.service = "{port}"
                route = [{{ prefix = "/", upstream = "app" }}]
            """

        replica = self.launch(table("shop/shop-v1:http")).wait_until_ready()
        self.assertEqual(fetch(8080, "/").headers["Pod"], "one")
        replica.reload(table("bank/vault:80"))
        self.assertEqual(fetch(8080, "/").headers["Pod"], "two")
        replica.reload(table("bank/vault:81"))
        self.assertEqual(fetch(8080, "/").status, 503)
        replica.wait_for_log("there is no Service bank/vault with the port 81")


class Status(Case):
    def test_one_replica_writes_it_once_and_hands_on(self):
        foreign = {"parentRef": {"name": "theirs"}, "controllerName": "other.example/gateway",
                   "conditions": [{"type": "Accepted", "status": "True", "reason": "Accepted",
                                   "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}
        web = route("shop/web", rule("/", "shop-v1"))
        self.apply(web)
        api.patch(path_of(web) + "/status", {"status": {"parents": [foreign]}})
        [foreign] = api.get(path_of(web))["status"]["parents"]
        front = self.through_front()
        first = self.start()
        first.wait_for_log(WRITES)
        second = self.start(offset=18000)
        self.expect_status(web, Accepted="True")
        self.assertNotIn(WRITES, second.log())
        first.stop()
        second.wait_for_log(WRITES)
        later = route("shop/later", rule("/later", "shop-v1"))
        self.apply(later)
        self.expect_status(later, Accepted="True")
        self.assertEqual(front.targets("PATCH").count(path_of(web) + "/status"), 1)
        api.patch(path_of(web), {"spec": {"parentRefs": [{"name": "theirs"}]}})
        eventually(lambda: self.assertEqual(own_entries(api.get(path_of(web)), "edge"), []))
        self.assertEqual(api.get(path_of(web))["status"]["parents"], [foreign])

    def test_a_gateway_whose_class_has_gone_is_not_programmed(self):
        own_class = read_objects((DEPLOYMENT / "gateway.yaml").read_text())[0]
        self.start()
        self.expect_status(EDGE, Programmed="True")
        api.request("DELETE", path_of(own_class))
        self.addCleanup(api.apply, own_class)
        self.expect_status(EDGE, Programmed="False")

    def test_a_lease_that_is_not_renewed_is_taken(self):
        self.start().wait_for_log(WRITES)
        self.doCleanups()
        api.patch(LEASE, {"spec": {"holderIdentity": "dead", "leaseDurationSeconds": 1}})
        self.start().wait_for_log(WRITES)

    def test_the_gateway_has_the_address_of_its_load_balancer(self):
        self.start()
        api.patch(path_of(service("waypost/edge")) + "/status",
                  {"status": {"loadBalancer": {"ingress": [{"hostname": "edge.example"}]}}})
        eventually(lambda: self.assertEqual(api.get(GATEWAY)["status"]["addresses"],
                                            [{"type": "Hostname", "value": "edge.example"}]))


class Failures(Case):
    def test_readiness_waits_for_every_page_of_every_list(self):
        api.apply(*(route(f"bank/r{n:03}", rule(f"/{n}", "vault")) for n in range(210)))
        self.addCleanup(api.request, "DELETE", path_of(route("bank/r")).removesuffix("/r"))
        front = self.through_front()
        front.refused = "httproutes.*continue="
        replica = self.launch(self.table())
        replica.wait_for_log("cannot list httproutes: 429")
        self.assertEqual((replica.admin("/readyz").status, replica.admin("/healthz").status),
                         (503, 200))
        front.refused = ""
        replica.wait_until_ready()
        self.assertEqual([fetch(8080, f"/{n}").status for n in (0, 209)], [200, 200])

    def test_a_watch_resumes_with_a_new_token_and_lists_again_when_it_is_gone(self):
        token = folder / "token"
        token.write_text(new_token(api) + "\n")
        front = self.through_front({"tokenFile": str(token)})
        old = route("shop/old", rule("/old", "shop-v1"))
        self.apply(old)
        self.start()
        eventually(lambda: self.assertRegex(" ".join(front.targets("GET")), r"httproutes\?watch"))
        front.refused = "httproutes"
        front.cut()
        self.delete(old)
        self.apply(route("shop/new", rule("/new", "shop-v2")))
        token.write_text(new_token(api))
        front.ages_a_watch.release()
        front.refused = ""
        self.expect("/new", "two")
        self.expect("/old", 404)
        self.assertTrue(front.has_said_gone)
        self.assertEqual(front.requests[-1][2], f"Bearer {token.read_text()}")
        for kind, count in (("httproutes", 2), ("services", 1)):
            self.assertEqual(" ".join(front.targets("GET")).count(f"/{kind}?limit"), count)

    def test_a_watch_resumes_from_a_bookmark(self):
        front = self.through_front()
        # The server sends one shortly before it ends a watch.
        front.renamed = {r"(gateways.*timeoutSeconds)=\d+": r"\1=3"}
        self.start()
        self.expect_status(EDGE, Programmed="True")
        # The watch is for one name, so only a bookmark can tell of this one's version.
        other = thing("Gateway", "waypost/other", spec=api.get(GATEWAY)["spec"])
        self.apply(other)
        version = int(api.get(path_of(other))["metadata"]["resourceVersion"])

        def check():
            asked = " ".join(front.targets("GET"))
            watched = re.findall(r"gateways\S*resourceVersion=(\d+)", asked)
            self.assertGreaterEqual(max(map(int, watched), default=0), version)
            self.assertEqual(len(re.findall(r"gateways\S*limit", asked)), 1)

        eventually(check)
        self.expect("/", 404)

    def test_a_kubeconfig_may_have_a_client_certificate(self):
        self.kubeconfig = api.write_kubeconfig("certified", {
            "client-certificate": api.account.cert.name, "client-key": api.account.key.name})
        self.apply(route("shop/web", rule("/", "shop-v1")))
        self.start()
        self.expect("/", "one")

    def test_a_tls_policy_is_read_in_its_older_version_too(self):
        self.apply(route("shop/web", rule("/", "shop-v1")),
                   tls_policy("shop-v1", hostname="a.example", wellKnownCACertificates="System"))
        front = self.through_front()
        front.renamed = {"/v1/backendtls": "/v0/backendtls", "/v1alpha3/": "/v1/"}
        self.start()
        self.assertEqual(fetch(8080, "/").status, 502)

    def test_the_last_state_serves_while_the_server_is_away(self):
        self.apply(route("shop/web", rule("/", "shop-v1")))
        replica = self.start()
        api.stop()
        try:
            replica.wait_for_log("last state serves on")
            self.assertEqual((fetch(8080, "/").status, replica.admin("/readyz").status), (200, 200))
        finally:
            api.start()
        self.apply(route("shop/web", rule("/", "shop-v2")))
        self.expect("/", "two")

    def test_a_server_that_is_not_trusted_is_refused(self):
        text = self.kubeconfig.read_text()
        self.kubeconfig.write_text(text.replace("certificate-authority", "other"))
        self.launch(self.table()).wait_for_log("certificate")

    def test_bad_settings_are_named(self):
        (folder / "exec").write_text(self.kubeconfig.read_text().replace('"token"', '"exec"'))
        gateway = 'kubernetes.gateway = "a/b"\n'
        for table, cause in (
                ('kubernetes.gateway = "edge"', "namespace and name"),
                ("kubernetes.port_offset = 1", 'applies only with "gateway"'),
                (gateway + 'upstream.a.service = "shop/users"', "name and port"),
                (gateway + 'upstream.a = { service = "a/b:c", servers = ":1" }', "not both"),
                (gateway + 'route = [{ prefix = "/", listeners = "a/b:80", respond = {} }]',
                 "unknown listener"),
                (gateway + oidc_plugin("a") + oidc_plugin("b"), 'both answer "/oauth2/callback"'),
                (gateway + 'server.plugins = ["a"]\n'
                 'plugin.a = { type = "rate_limit", limit = 1, key = "${param.id}" }',
                 "may lack ${param.id}"),
                (gateway, "this is no pod"),
                (gateway + 'kubernetes.kubeconfig = "absent"', "cannot read"),
                (gateway + 'kubernetes.kubeconfig = "exec"', '"exec" is not supported')):
            (folder / "bad.toml").write_text(table)
            ended = subprocess.run([BINARY, "run", "-c", folder / "bad.toml"], check=False,
                                   capture_output=True, text=True)
            self.assertEqual(ended.returncode, 1)
            self.assertIn(cause, ended.stderr)


class HowTo(Case):
    def as_a_pod(self, table):
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/var/run"], check=True)
        self.addCleanup(subprocess.run, ["umount", "/var/run"], check=True)
        account = Path("/var/run/secrets/kubernetes.io/serviceaccount")
        account.mkdir(parents=True)
        (account / "token").write_text(new_token(api))
        (account / "ca.crt").write_text(api.certificate.cert.read_text())
        return self.launch(table, environment={"KUBERNETES_SERVICE_HOST": "127.0.0.1",
                                               "KUBERNETES_SERVICE_PORT": str(PORT)})

    def test_it_leads_to_a_canary_with_a_rate_limit(self):
        page = (ROOT / "docs/how-to/kubernetes-gateway.md").read_text()
        [plain], [canary], [[listener]] = map(
            read_objects, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
        [plugin] = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
        table = (DEPLOYMENT / "waypost.toml").read_text().replace('"15s"', '"0s"')
        shop = {"Host": "shop.example"}
        replica = self.as_a_pod(table).wait_until_ready()
        api.kubectl("wait", "-n", "waypost", "gateway/edge", "--for=condition=Programmed")
        self.apply(plain)
        self.expect("/", "one", headers=shop)

        site = make_certificate(folder, "site", "DNS:shop.example")
        self.apply(site.as_secret("waypost", "site"))
        self.add_listener(listener)
        self.expect("/", "one", 8443, headers=shop,
                    tls=(ssl.create_default_context(cafile=site.cert), "shop.example"))

        replica.reload(table + plugin)
        replica.wait_for_log("added 1 plugin")
        self.apply(canary)
        self.expect("/", "two", headers=shop | {"x-canary": "1"})
        counts = collections.Counter(fetch(8080, "/", headers=shop).headers["Pod"]
                                     for _ in range(300))
        self.assertGreater(counts["one"], counts["two"])
        self.assertGreater(counts["two"], 0)
        self.expect("/", 429, headers=shop)


if __name__ == "__main__":
    isolation.enter()
    unittest.main()
