"""Adds routes to a cluster that has many, and prints as JSON what that costs the gateway.

The scenario `kubernetes` runs it, since it needs a network of its own.
"""

import http.client
import json
import multiprocessing
import os
import re
import sys
import time
from contextlib import ExitStack
from multiprocessing.synchronize import Event
from pathlib import Path

from cluster import Json, eventually, isolation
from cluster.api import ApiServer, path_of
from cluster.installation import install, new_token
from cluster.objects import endpoint, route, rule, service, slice_of, thing
from cluster.replica import Replica, table_for

ROUTES = 5_000
NAMESPACES = 50
ADDED = 200
POD = f"{isolation.POD_NETWORK}.10"
BACKEND = f"""
    server.workers = 1
    log.access = false
    admin.address = "127.0.0.1:9000"
    listener = [{{ address = "{POD}:3000" }}]
    route = [{{ prefix = "/", respond = {{ body = "ok" }} }}]
"""


def service_of(number: int) -> list[Json]:
    made = service(f"team-{number % NAMESPACES}/app-{number}")
    return [made, slice_of(made, [endpoint(POD)])]


def route_of(number: int) -> Json:
    return route(f"team-{number % NAMESPACES}/app-{number}", rule("/", f"app-{number}"),
                 hostnames=[f"app-{number}.example"])


def status_of(client: http.client.HTTPConnection, number: int) -> int:
    client.request("GET", "/", headers={"Host": f"app-{number}.example"})
    answer = client.getresponse()
    answer.read()
    return answer.status


def keep_asking(done: Event) -> None:
    client = http.client.HTTPConnection("127.0.0.1", 8080)
    number = 0
    while not done.wait(0.002):
        number = (number + 1) % ROUTES
        assert status_of(client, number) == 200, "a request on an old route has failed"


def delay_of(api: ApiServer, client: http.client.HTTPConnection, number: int) -> float:
    api.apply(route_of(number))
    start = time.perf_counter()
    while (status := status_of(client, number)) != 200:
        assert status == 404, f"a new route has answered {status}"
        time.sleep(0.0005)
    seconds = time.perf_counter() - start
    time.sleep(0.1)
    return seconds


def memory_of(replica: Replica, field: str) -> int:
    status = Path(f"/proc/{replica.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024


def measure(folder: Path, server_core: int, load_core: int, stack: ExitStack) -> Json:
    api = ApiServer(folder)
    stack.callback(api.close)
    install(api)
    api.apply(*(thing("Namespace", f"team-{number}") for number in range(NAMESPACES)))
    for number in range(ROUTES + ADDED):
        api.apply(*service_of(number), *([route_of(number)] if number < ROUTES else []))
    stack.callback(Replica(folder, BACKEND, 9000).wait_until_ready().stop)

    table = table_for("waypost/edge", api.write_kubeconfig("gateway", {"token": new_token(api)}))
    os.sched_setaffinity(0, {server_core})
    start = time.perf_counter()
    gateway = Replica(folder, table)
    stack.callback(gateway.stop)
    os.sched_setaffinity(0, {load_core})
    gateway.wait_until_ready()
    ready = time.perf_counter() - start

    def has_written_statuses() -> None:
        # They are written in the order of their names.
        assert "status" in api.get(path_of(route_of(959)))

    eventually(has_written_statuses)
    at_rest = memory_of(gateway, "VmRSS")
    done = multiprocessing.Event()
    asker = multiprocessing.Process(target=keep_asking, args=(done,))
    asker.start()
    client = http.client.HTTPConnection("127.0.0.1", 8080)
    delays = [delay_of(api, client, number) for number in range(ROUTES, ROUTES + ADDED)]
    done.set()
    asker.join()
    assert asker.exitcode == 0
    return {"routes": ROUTES, "ready": ready, "delays": delays,
            "at_rest": at_rest, "peak": memory_of(gateway, "VmHWM")}


if __name__ == "__main__":
    isolation.enter()
    with ExitStack() as cleanup:
        print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), cleanup)))
