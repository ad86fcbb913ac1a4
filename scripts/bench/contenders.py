# SPDX-License-Identifier: GPL-2.0
"""Each proxy, in the cheapest configuration that does a case's job. All listen on port 80."""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from bench.cases import Case
from bench.loads import UNCACHED
from lab import build
from lab.certificates import Authority, Certificate
from lab.gale import Module
from lab.guest import GUEST, Guest
from lab.host import LabError
from lab.programs import nginx_config

SUITE = "TLS_AES_128_GCM_SHA256"  # the peers get the one that Gale chooses
OTHER_NAMES = [f"shop-{number}.example.test" for number in range(20)]
LOG = "/run/access.log"  # in memory
RATE = 10_000_000  # a limit that is checked, and never met


_binary = functools.cache(build.module)


class Unsupported(Exception):
    """The proxy lacks a feature that the case needs."""


@functools.cache
def certificate(folder: Path) -> Certificate:
    """P-256, with its key in the same file, as HAProxy wants it."""
    made = Authority(folder, "Bench").issue(GUEST)
    made.path.write_text(made.path.read_text() + made.key.read_text())
    return made


@contextmanager
def running(guest: Guest, program: str, configuration: str) -> Iterator[Path]:
    """Runs a command, with the path of its configuration in place of {}."""
    (path := guest.scratch / "peer.conf").write_text(configuration + "\n")
    with guest.start(program.format(path)):
        guest.wait_for_listener(80)
        yield path
    guest.run(f"rm -rf {LOG} /run/cache")


@contextmanager
def gale(guest: Guest, origin: str, case: Case) -> Iterator[Module]:
    protocol = "h2" if case.h2 else "https" if case.tls else "http"
    lines = [f"listen 80 proto={protocol};", f"srv_group app {{ server {origin}; }}"]
    if case.tls:
        lines.append(certificate(guest.scratch).directives)
    if case.cache:
        lines.append("cache 1;")
    if case.log:
        lines.append(f"access_log {LOG};")
    if case.site:
        lines += [f"vhost {name} {{ proxy_pass app; }}" for name in (*OTHER_NAMES, GUEST)]
        lines.append(f"frang_limits {{ request_rate {RATE}; }}")
        lines.append(f"cache_bypass eq /{UNCACHED};")
    else:
        lines[1] = f"server {origin};"
    module = Module(guest, _binary(guest.kernel))
    module.load("\n".join(lines))
    if case.tls or case.log:
        module.start_galed()
    yield module
    module.end_galed()
    if case.log and (lost := module.perfstat()["Access log lines lost"]):
        raise LabError(f"the access log has lost {lost} lines")
    module.unload()
    guest.run(f"rm -f {LOG}")


def nginx(guest: Guest, origin: str, case: Case) -> AbstractContextManager[object]:
    buffer = "128k" if case.large or case.websocket else "16k"
    listen, top, location = "", [], []
    if case.tls:
        pem = certificate(guest.scratch).path
        listen = "ssl http2" if case.h2 else "ssl"
        top.append(f"""ssl_certificate {pem}; ssl_certificate_key {pem}; ssl_protocols TLSv1.3;
            ssl_conf_command Ciphersuites {SUITE};""")
    if case.cache:
        top.append("proxy_cache_path /run/cache keys_zone=objects:1m; open_file_cache max=10;")
        location.append(f"proxy_cache objects; sendfile {'on' if case.large else 'off'};")
    if case.log:
        location.append(f"access_log {LOG} combined buffer=64k;")
    if case.site:
        top += [f"server {{ listen 80; server_name {name}; }}" for name in OTHER_NAMES]
        top.append(f"limit_req_zone $binary_remote_addr zone=clients:1m rate={RATE}r/s;")
        location.append("""limit_req zone=clients burst=10000 nodelay;
            proxy_cache_bypass $live; proxy_no_cache $live;""")
        top.append(f"map $uri $live {{ /{UNCACHED} 1; }}")
    if case.websocket:
        location.append("proxy_set_header Upgrade $http_upgrade;")
    http = f"""
        keepalive_requests 1000000000; tcp_nopush on; client_max_body_size 0;
        client_body_buffer_size 256k; large_client_header_buffers 4 16k; {" ".join(top)}
        upstream origin {{ server {origin}; keepalive 4096; keepalive_requests 1000000000; }}
        server {{
            listen 80 default_server backlog=4096 {listen}; server_name {GUEST};
            location / {{
                proxy_pass http://origin;
                proxy_http_version 1.1;
                proxy_set_header Connection "{"upgrade" if case.websocket else ""}";
                proxy_set_header X-Forwarded-For $remote_addr;
                proxy_buffering {"off" if case.huge and not case.cache else "on"};
                proxy_request_buffering {"off" if case.huge else "on"};
                proxy_buffer_size {buffer}; proxy_buffers 8 {buffer}; proxy_max_temp_file_size 0;
                {" ".join(location)}
            }}
        }}"""
    return running(guest, "nginx -e stderr -c {}", nginx_config("/run", http))


def haproxy(
    guest: Guest, origin: str, case: Case, server: str = ""
) -> AbstractContextManager[object]:
    bind, lines = "", []
    if case.tls:
        bind = f"ssl crt {certificate(guest.scratch).path} ciphersuites {SUITE} alpn h2,http/1.1"
    if case.huge and not case.cache:
        lines += ["option splice-request", "option splice-response"]
    if case.cache:
        # A response is stored only if its request has asked the cache.
        unless = f"unless {{ path /{UNCACHED} }}" if case.site else ""
        lines += [f"http-request cache-use objects {unless}", "http-response cache-store objects"]
    if case.log:
        lines += ["log stdout format raw daemon", "option httplog"]
    if case.site:
        lines[:0] = [
            "stick-table type ip size 1k store http_req_rate(1s)",
            "http-request track-sc0 src",
            f"http-request deny if {{ sc_http_req_rate(0) gt {RATE} }}",
            f"http-request deny unless {{ hdr(host) -m beg {' '.join(OTHER_NAMES)} {GUEST} }}",
        ]
    rules = "\n".join(lines)
    configuration = f"""
        global
            maxconn 8000
            tune.bufsize {1 << 17 if case.large or case.size > 1 << 14 else 1 << 14}
        cache objects
            total-max-size 64
            max-object-size {1 << 21}
        listen proxy
            bind :80 {bind}
            mode http
            option forwardfor
            option tcp-smart-accept
            http-reuse always
            timeout client 1m
            timeout connect 1m
            timeout server 1m
            {rules}
            server origin {origin} {server}"""
    return running(guest, f"haproxy -f {{}} >{LOG}", configuration)


def h2o(guest: Guest, origin: str, case: Case) -> AbstractContextManager[object]:
    if case.cache:
        raise Unsupported
    listen = "port: 80"
    if case.tls:
        pem = certificate(guest.scratch).path
        options = "ocsp-update-interval: 0, neverbleed: OFF"
        listen += f", ssl: {{certificate-file: {pem}, key-file: {pem}, {options}}}"
    lines = [
        "user: root",
        "num-threads: 1",
        "max-connections: 8000",
        "crash-handler: /bin/true",
        f"listen: {{{listen}}}",
        "proxy.timeout.keepalive: 60000",
        "proxy.websocket: ON",
        f"hosts: {{default: {{paths: {{/: {{proxy.reverse.url: 'http://{origin}/'}}}}}}}}",
    ]
    if case.log:
        lines.append(f"access-log: {LOG}")
    return running(guest, "h2o -c {}", "\n".join(lines))


PROXIES: dict[str, Callable[[Guest, str, Case], AbstractContextManager[object]]] = {
    "gale": gale,
    "nginx": nginx,
    "haproxy": haproxy,
    "h2o": h2o,
}
