"""Certificates that sign themselves, so that each is its own authority."""

import base64
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import Json


@dataclass(frozen=True)
class Certificate:
    cert: Path
    key: Path

    def as_secret(self, space: str, name: str) -> Json:
        files = {"tls.crt": self.cert, "tls.key": self.key}
        return {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
                "metadata": {"namespace": space, "name": name},
                "data": {key: base64.b64encode(path.read_bytes()).decode()
                         for key, path in files.items()}}

    def as_config_map(self, space: str, name: str) -> Json:
        return {"apiVersion": "v1", "kind": "ConfigMap",
                "metadata": {"namespace": space, "name": name},
                "data": {"ca.crt": self.cert.read_text()}}


def make_certificate(folder: Path, name: str, *subjects: str) -> Certificate:
    """Each subject is as in "DNS:shop.example"."""
    made = Certificate(folder / f"{name}.crt", folder / f"{name}.key")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-addext",
                    "subjectAltName=" + ",".join(subjects), "-out", made.cert, "-keyout", made.key],
                   check=True, capture_output=True)
    return made
