"""An EndpointSlice refuses loopback addresses, so all runs in a network of its own."""

import os
import subprocess
import sys
from pathlib import Path

from . import ROOT

SKIPPED = 77
# Every address in it is local, and nothing else can be reached.
POD_NETWORK = "192.0.2"

_MARK = "WAYPOST_ISOLATED"
# When the first process ends, the system ends all others.
_UNSHARE = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--mount-proc",
            "--kill-child"]


def program(name: str) -> Path:
    return ROOT / "build/kubernetes/bin" / name


def enter() -> None:
    """Starts this program again in new namespaces, or exits with SKIPPED if it cannot."""
    if _MARK in os.environ:
        for command in ("link set lo up", f"address add {POD_NETWORK}.1/24 dev lo"):
            subprocess.run(["ip", *command.split()], check=True,
                           env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
        return
    if not all(program(name).exists() for name in ("etcd", "kube-apiserver", "kubectl")):
        print("This needs micromamba, with which scripts/test installs etcd and kube-apiserver.")
        sys.exit(SKIPPED)
    if subprocess.run([*_UNSHARE, "true"], check=False).returncode != 0:
        print("This needs a system that allows user namespaces.")
        sys.exit(SKIPPED)
    direct = {name: value for name, value in os.environ.items()
              if not name.lower().endswith("_proxy")}
    os.execvpe("unshare", _UNSHARE + [sys.executable, *sys.orig_argv[1:]], direct | {_MARK: "1"})
