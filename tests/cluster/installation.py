"""What an operator applies: the Gateway API's definitions, and deploy/kubernetes/gateway-api."""

import json
from pathlib import Path

import yaml  # type: ignore[import]

from . import ROOT, Json, eventually
from .api import GATEWAY_API, ApiServer, path_of, plural_of

# Holds crds/ and manifests/, from the Gateway API's own repository.
PUBLISHED = ROOT.parent / "shared/data/gateway-api"
DEPLOYMENT = ROOT / "deploy/kubernetes/gateway-api"

_KINDS = ("GatewayClass", "Gateway", "HTTPRoute", "GRPCRoute", "ReferenceGrant", "BackendTLSPolicy")


def read_objects(text: str) -> list[Json]:
    return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def install(api: ApiServer, base: Path = DEPLOYMENT) -> None:
    published = [read_objects(path.read_text())[0] for path in PUBLISHED.glob("crds/*.yaml")]
    definitions = published or [_bare_definition(kind) for kind in _KINDS]
    api.apply(*definitions)
    for definition in definitions:
        plural = definition["spec"]["names"]["plural"]
        eventually(lambda: api.get(f"/apis/{GATEWAY_API}/v1/{plural}"))
    # With no nodes, the pods never start.
    api.kubectl("apply", "--warnings-as-errors", "--kustomize", str(base))


def new_token(api: ApiServer) -> str:
    """Of the deployment's service account."""
    account = path_of({"apiVersion": "v1", "kind": "ServiceAccount",
                       "metadata": {"namespace": "waypost", "name": "waypost"}})
    answer = json.loads(api.request("POST", account + "/token", {"spec": {}}))
    return str(answer["status"]["token"])


def binding(space: str, kind: str, role: str) -> Json:
    """Gives that account a role in another namespace."""
    group = "rbac.authorization.k8s.io"
    return {"apiVersion": f"{group}/v1", "kind": "RoleBinding",
            "metadata": {"namespace": space, "name": role},
            "roleRef": {"apiGroup": group, "kind": kind, "name": role},
            "subjects": [{"kind": "ServiceAccount", "namespace": "waypost", "name": "waypost"}]}


def _bare_definition(kind: str) -> Json:
    """One that checks nothing and fills in no defaults."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural_of(kind)}.{GATEWAY_API}",
                         "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {"group": GATEWAY_API, "names": {"kind": kind, "plural": plural_of(kind)},
                     "scope": "Cluster" if kind == "GatewayClass" else "Namespaced",
                     "versions": [{"name": name, "served": True, "storage": name == "v1",
                                   "schema": {"openAPIV3Schema": schema},
                                   "subresources": {"status": {}}} for name in ("v1", "v1beta1")]}}
