"""The route table, as text."""

from dataclasses import dataclass

from . import layout
from .layout import Route, Temper, Upstream
from .protocols.link import HOST

WORKERS = 2

# Timeouts are off or outlast the run's patience, so that none hides a hang or a leak.
_SETTINGS = """
[log]
access = "access.log"
format = "json"

[limits]
head_timeout = false
idle_timeout = false

[plugin.compress]
type = "compress"

# Too small for all that is asked for.
[plugin.store]
type = "cache"
size = "2MiB"
max_object = "512KiB"

[plugin.stamp]
type = "headers"
request = { set = { x-stamp = "${header.x-id}" } }
response = { set = { x-stamp = "${header.x-id}" } }

[plugin.limit]
type = "rate_limit"
limit = 12
per = "1m"
burst = 2

[plugin.guard]
type = "forward_auth"
upstream = "auth"
copy_headers = ["x-user"]
timeout = "10m"

# It does the work of both "stamp" and "guard", and waits in each way that it can.
[plugin.script]
type = "lua"
limits.cpu = "10s"
source = '''
local id

function on_request(request)
  id = request.headers["x-id"]
  local headers = { ["x-id"] = id, ["x-deny"] = request.headers["x-deny"] }
  local verdict = waypost.fetch{ upstream = "auth", headers = headers, timeout = "10m" }
  if verdict.status ~= 200 then return { status = verdict.status or 503 } end
  if request.method ~= "GET" and tonumber(id) % 2 == 0 then request:set_body(request:body()) end
  request.headers["x-user"] = verdict.headers["x-user"]
  request.headers["x-stamp"] = id
  waypost.store.set(id, true, "1s")
end

function on_response(_, response)
  waypost.sleep("1ms")
  response.headers["x-stamp"] = id
end'''
"""

# One for each stage at which a table can be refused.
FLAWS = ('[[route\n',
         '[[route]]\npath = "/flaw"\nupstream = "absent"\n',
         '[[test]]\nrequest = "GET /generation"\nexpect = { status = 418 }\n')


@dataclass(frozen=True)
class Ports:
    plain: int
    tls: int
    admin: int
    servers: dict[Upstream, list[int]]


def render(ports: Ports, generation: int, watch: bool) -> str:
    parts = [f"""
[server]
workers = {WORKERS}
watch = {str(watch).lower()}

[[listener]]
address = "{HOST}:{ports.plain}"

[[listener]]
address = "{HOST}:{ports.tls}"
tls = {{ cert = "site.pem", key = "site.key" }}

[admin]
address = "{HOST}:{ports.admin}"

[[route]]
path = "/generation"
respond = {{ body = "{generation}" }}
""", _SETTINGS]
    parts += [_upstream(upstream, upstream.name, ports) for upstream in layout.UPSTREAMS]
    parts += [_route(route, route.name, route.upstream.name)
              for route in (*layout.LASTING, *layout.HASTY.values(), layout.CROWDED,
                            layout.CROWDED_COMPRESSED, *layout.CACHED)]
    for route in layout.MOVING + [layout.FLEETING] * (generation % 2):
        name = f"{route.name}-{generation}"
        parts += [_upstream(route.upstream, name, ports), _route(route, name, name)]
    return "\n".join(parts) + "\n"


def _upstream(upstream: Upstream, name: str, ports: Ports) -> str:
    lines = [f"[upstream.{name}]",
             f"servers = {[f'{HOST}:{port}' for port in ports.servers[upstream]]}",
             f'protocol = "{"http2" if upstream.http2 else "http1"}"',
             'timeouts = { connect = "10m", response = "10m", idle = "10m", pool_idle = "2s" }']
    if upstream.tls:
        lines.append('tls = { ca = "ca.pem" }')
    if upstream.restless:
        return "\n".join(lines)
    if upstream.temper is Temper.STEADY:
        # A second attempt would hide the failure of a first.
        lines.append("retry = false")
    else:
        lines += ["retry = { attempts = 3, statuses = [503], budget_percent = 100 }",
                  'eject = { failures = 3, duration = "500ms" }']
    if upstream.temper is Temper.MORTAL:
        lines += ['balance = "least_request"',
                  'health = { path = "/health", interval = "2s", timeout = "1s", '
                  'fall = 1, rise = 1 }']
    return "\n".join(lines)


def _route(route: Route, name: str, upstream: str) -> str:
    return (f'[[route]]\nname = "{name}"\nprefix = "/{route.name}"\nupstream = "{upstream}"\n'
            f"{route.settings}")
