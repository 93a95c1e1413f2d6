"""kube-apiserver and etcd, and an administrator's client for them."""

import http.client
import json
import ssl
import subprocess
from pathlib import Path

from . import Json, eventually
from .certificates import make_certificate
from .isolation import program

PORT = 6443
GATEWAY_API = "gateway.networking.k8s.io"

_TOKEN = "administrator"
_PATCH_TYPES = {dict: "application/merge-patch+json", list: "application/json-patch+json"}


def plural_of(kind: str) -> str:
    name = kind.lower()
    if name.endswith("cy"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")


def path_of(thing: Json) -> str:
    version, metadata = thing["apiVersion"], thing["metadata"]
    space = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return (f"/{'api' if version == 'v1' else 'apis'}/{version}{space}"
            f"/{plural_of(thing['kind'])}/{metadata['name']}")


class ApiServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.certificate = make_certificate(folder, "api", "IP:127.0.0.1")
        # It signs its holder in as the deployment's service account.
        self.account = make_certificate(folder, "system:serviceaccount:waypost:waypost", "DNS:a")
        self.context = ssl.create_default_context(cafile=self.certificate.cert)
        (folder / "tokens.csv").write_text(f"{_TOKEN},administrator,1,system:masters\n")
        self.kubeconfig = self.write_kubeconfig("administrator", {"token": _TOKEN})
        self._connection = http.client.HTTPSConnection("127.0.0.1", PORT, context=self.context)
        self._etcd = self._run("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync")
        self.start()

    def start(self) -> None:
        cert, key = self.certificate.cert, self.certificate.key
        self._server = self._run(
            "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1", f"--secure-port={PORT}",
            "--endpoint-reconciler-type=none", f"--token-auth-file={self.folder}/tokens.csv",
            f"--client-ca-file={self.account.cert}",
            "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount",
            "--service-cluster-ip-range=198.18.0.0/16", f"--tls-cert-file={cert}",
            f"--tls-private-key-file={key}", f"--service-account-key-file={cert}",
            f"--service-account-signing-key-file={key}", "--service-account-issuer=https://issuer")
        eventually(lambda: self.request("GET", "/readyz"))

    def stop(self) -> None:
        self._server.kill()
        self._server.wait()

    def close(self) -> None:
        self.stop()
        self._etcd.kill()
        self._etcd.wait()

    def write_kubeconfig(self, name: str, user: Json, url: str = "") -> Path:
        cluster = {"server": url or f"https://127.0.0.1:{PORT}",
                   "certificate-authority": str(self.certificate.cert)}
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps({
            "current-context": name, "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": cluster}]}))
        return path

    def request(self, method: str, path: str, body: object = None,
                media_type: str = "application/json") -> bytes:
        try:
            self._connection.request(
                method, path, None if body is None else json.dumps(body),
                {"Authorization": f"Bearer {_TOKEN}", "Content-Type": media_type})
            answer = self._connection.getresponse()
            text = answer.read()
        except OSError:
            self._connection.close()
            raise
        assert answer.status < 300, f"{method} {path}: {text.decode()}"
        return text

    def get(self, path: str) -> Json:
        found: Json = json.loads(self.request("GET", path))
        return found

    def apply(self, *things: Json) -> None:
        for thing in things:
            self.request("PATCH", path_of(thing) + "?fieldManager=test&force=true", thing,
                         "application/apply-patch+yaml")

    def patch(self, path: str, change: Json | list[Json]) -> None:
        self.request("PATCH", path, change, _PATCH_TYPES[type(change)])

    def kubectl(self, *arguments: str) -> str:
        return subprocess.run([program("kubectl"), f"--kubeconfig={self.kubeconfig}",
                               f"--cache-dir={self.folder}/kubectl", *arguments],
                              check=True, stdout=subprocess.PIPE, text=True).stdout

    def _run(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        with open(self.folder / f"{name}.log", "ab") as log:
            return subprocess.Popen([program(name), *arguments], stdout=log, stderr=log)
