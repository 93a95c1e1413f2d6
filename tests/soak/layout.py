"""The upstreams and routes of a run. They differ in what may go wrong, so little is excused."""

from dataclasses import dataclass
from enum import Enum


class Temper(Enum):
    STEADY = "steady"  # never disturbed: the control
    FAULTY = "faulty"  # fails only the requests that ask it to
    MORTAL = "mortal"  # also freezes, and dies with all of its connections


@dataclass(frozen=True)
class Upstream:
    name: str
    temper: Temper = Temper.STEADY
    http2: bool = False
    tls: bool = False
    # Its two servers take turns to refuse connections, under the default retries and ejection.
    restless: bool = False


@dataclass(frozen=True)
class Route:
    name: str
    upstream: Upstream
    settings: str = ""


_PROXIED = [Upstream(f"{temper.value}-{name}", temper, http2, tls)
            for temper in Temper
            for name, http2, tls in (("h1", False, False), ("h2", True, False),
                                     ("h1s", False, True), ("h2s", True, True))]
_STEADY_H1, _STEADY_H2, _STEADY_H1S, _ = _PROXIED[:4]
SHADOW = Upstream("shadow")
AUTH = Upstream("auth")
_RESTLESS = Upstream("restless", restless=True)
_CROWDED = Upstream("crowded")
CATALOGS = [Upstream("catalog-h1"), Upstream("catalog-h2", http2=True)]
UPSTREAMS = [*_PROXIED, SHADOW, AUTH, _RESTLESS, _CROWDED, *CATALOGS]

PLAIN = [Route(upstream.name, upstream) for upstream in _PROXIED]
COMPRESSED = Route("compressed", _STEADY_H1, 'plugins = ["compress"]')
STAMPED = Route("stamped", _STEADY_H2, 'plugins = ["stamp"]')
LIMITED = Route("limited", _STEADY_H1, 'plugins = ["limit"]')
GUARDED = Route("guarded", _STEADY_H1S, 'plugins = ["guard"]')
SCRIPTED = Route("scripted", _STEADY_H2, 'plugins = ["script"]')
MIRRORED = Route("mirrored", _STEADY_H1, 'mirror = { upstream = "shadow", percent = 100 }')
STEADY = [route for route in PLAIN if route.upstream.temper is Temper.STEADY]
LASTING = [*PLAIN, COMPRESSED, STAMPED, LIMITED, GUARDED, SCRIPTED, MIRRORED,
           Route("restless", _RESTLESS)]
WITH_STAMP = (STAMPED, SCRIPTED)
WITH_GUARD = (GUARDED, SCRIPTED)

CACHED = [Route(upstream.name, upstream, 'plugins = ["store"]') for upstream in CATALOGS]

# For requests that are never meant to finish.
CROWDED = Route("crowded", _CROWDED)
CROWDED_COMPRESSED = Route("crowded-compressed", _CROWDED, 'plugins = ["compress"]')

# Every table has these under new names, with new upstreams. Only every other one has FLEETING.
MOVING = [Route(f"moving-{upstream.name}", upstream) for upstream in (_STEADY_H1S, _STEADY_H2)]
FLEETING = Route("fleeting", _STEADY_H1)

ROUTES = [*LASTING, *MOVING, FLEETING]

# Only requests that are to hang meet short timeouts, so a slow machine fails no others.
HASTY = {upstream: Route(f"hasty-{upstream.name}", upstream,
                         'timeouts = { response = "300ms", idle = "500ms" }')
         for upstream in _PROXIED if upstream.temper is not Temper.STEADY}
