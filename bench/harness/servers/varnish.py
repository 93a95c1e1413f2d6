"""Varnish with one pool of threads, and its store in memory."""

import re
import subprocess
from contextlib import AbstractContextManager

from ..lab import Lab
from ..machine import find_program
from ..process import HOST, Server, free_ports, serving


def start(lab: Lab, origin: Server, size_mib: int) -> AbstractContextManager[Server]:
    [port] = free_ports(1)
    # Its threads never end, since the CPU time of one that has would not be counted.
    command = [find_program("varnishd"), "-F", "-j", "none", "-T", "none",
               "-n", str(lab.directory / f"varnish-{port}"), "-a", f"{HOST}:{port}",
               "-b", origin.address, "-s", f"malloc,{size_mib}m",
               "-p", "thread_pools=1", "-p", "thread_pool_min=200", "-p", "thread_pool_max=200"]
    return serving(f"Varnish {_version()}", command, lab.server_core, port)


def _version() -> str:
    said = subprocess.run([find_program("varnishd"), "-V"], capture_output=True, text=True)
    return str(re.findall(r"varnish-([\d.]+)", said.stdout + said.stderr)[0])
