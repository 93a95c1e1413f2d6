"""nginx with one worker, its access log off, and connections that are never recycled."""

import subprocess
from contextlib import AbstractContextManager

from .. import tls
from ..lab import Lab
from ..machine import find_program
from ..process import HOST, Server, free_ports, serving

# The default of 1,000 would have nginx pay for new connections all through a round.
KEEPALIVE_REQUESTS = 1_000_000_000
LUA = ("ndk_http", "ngx_http_lua")
CJSON = 'init_by_lua_block { cjson = require "cjson" }'


def upstream(name: str, server: Server) -> str:
    """An upstream with a keep-alive pool, and the settings that make nginx use the pool."""
    return f"""
        upstream {name} {{
            server {server.address};
            keepalive 1024;
            keepalive_requests {KEEPALIVE_REQUESTS};
        }}
        proxy_http_version 1.1;
        proxy_set_header Connection "";
    """


def start(
    lab: Lab, locations: str, http: str = "", identity: tls.Identity | None = None,
    connections: int = 4096, modules: tuple[str, ...] = (), files: int = 0,
) -> AbstractContextManager[Server]:
    """`locations` goes in the server block, and `http` beside that block."""
    [port] = free_ports(1)
    prefix = lab.directory / f"nginx-{port}"
    prefix.mkdir()
    config = prefix / "nginx.conf"
    config.write_text(f"""
        {"".join(f"load_module /usr/lib/nginx/modules/{name}_module.so;" for name in modules)}
        daemon off;
        worker_processes 1;
        pid nginx.pid;
        pcre_jit on;
        {f"worker_rlimit_nofile {files};" if files else ""}
        events {{ worker_connections {connections}; }}
        http {{
            access_log off;
            default_type text/plain;
            keepalive_requests {KEEPALIVE_REQUESTS};
            client_body_temp_path body;
            proxy_temp_path proxy;
            fastcgi_temp_path fastcgi;
            scgi_temp_path scgi;
            uwsgi_temp_path uwsgi;
            {http}
            server {{
                listen {HOST}:{port} backlog=4096 {"ssl http2" if identity else ""};
                {_tls_settings(identity) if identity else ""}
                {locations}
            }}
        }}
    """)
    command = [find_program("nginx"), "-e", "stderr", "-p", str(prefix), "-c", str(config)]
    return serving(f"nginx {_version()}", command, lab.server_core, port)


def start_proxy(
    lab: Lab, origin: Server, identity: tls.Identity | None = None, settings: str = "",
    connections: int = 4096,
) -> AbstractContextManager[Server]:
    location = f"location / {{ proxy_pass http://backend; {settings} }}"
    return start(lab, location, upstream("backend", origin), identity, connections)


def _tls_settings(identity: tls.Identity) -> str:
    return f"""
        ssl_certificate {identity.cert};
        ssl_certificate_key {identity.key};
        ssl_protocols TLSv1.3;
        ssl_conf_command Ciphersuites {tls.CIPHER};
        ssl_ecdh_curve {tls.GROUP};
        ssl_session_cache off;
        ssl_session_tickets off;
    """


def _version() -> str:
    banner = subprocess.run([find_program("nginx"), "-v"], capture_output=True, text=True).stderr
    return banner.strip().rpartition("/")[2]
