"""Builders of the objects that a team would write, and of those that controllers would."""

from collections.abc import Iterable

from . import Json
from .api import GATEWAY_API

_VERSIONS = {"Namespace": "v1", "Service": "v1", "Secret": "v1", "ConfigMap": "v1",
             "EndpointSlice": "discovery.k8s.io/v1", "Lease": "coordination.k8s.io/v1"}


def thing(kind: str, key: str, **members: object) -> Json:
    """`key` is "namespace/name", or a name alone."""
    space, _, name = key.rpartition("/")
    return {"apiVersion": _VERSIONS.get(kind, f"{GATEWAY_API}/v1"), "kind": kind,
            "metadata": {"name": name} | ({"namespace": space} if space else {}), **members}


def service(key: str, target_port: int = 3000) -> Json:
    return thing("Service", key,
                 spec={"ports": [{"name": "http", "port": 80, "targetPort": target_port}]})


def endpoint(address: str, **conditions: bool) -> Json:
    return {"addresses": [address], "conditions": conditions}


def slice_of(owner: Json, endpoints: Iterable[Json]) -> Json:
    name = owner["metadata"]["name"]
    made = thing("EndpointSlice", f"{owner['metadata']['namespace']}/{name}-pods",
                 addressType="IPv4", endpoints=list(endpoints),
                 ports=[{"name": port.get("name", ""), "port": port["targetPort"],
                         "protocol": port.get("protocol", "TCP")}
                        for port in owner["spec"]["ports"]])
    made["metadata"]["labels"] = {"kubernetes.io/service-name": name}
    return made


def route(key: str, *rules: Json, **spec: object) -> Json:
    """An HTTPRoute of the deployment's Gateway."""
    parents = [{"namespace": "waypost", "name": "edge"}]
    return thing("HTTPRoute", key, spec=dict(spec, parentRefs=parents, rules=rules))


def rule(prefix: str, backend: str, *filters: Json) -> Json:
    space, _, name = backend.rpartition("/")
    return {"matches": [{"path": {"type": "PathPrefix", "value": prefix}}], "filters": filters,
            "backendRefs": [{"name": name, "port": 80} | ({"namespace": space} if space else {})]}
