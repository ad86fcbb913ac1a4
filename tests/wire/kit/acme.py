# SPDX-License-Identifier: GPL-2.0
"""Pebble, an ACME server for tests, and certbot as its client. Both run on the host."""

import json
import socket
from contextlib import contextmanager

from kit import tls
from kit.scale import eventually
from lab.guest import GUEST
from lab.host import background, run

LOOPBACK = "127.0.0.1"
DNS, DIRECTORY, MANAGEMENT = (f"{LOOPBACK}:{port}" for port in (8053, 14000, 15000))


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def pebble(folder):
    """Every name resolves to the guest. Yields a function that runs certbot."""
    identity = tls.certificate(LOOPBACK)
    settings = {
        "listenAddress": DIRECTORY,
        "managementListenAddress": MANAGEMENT,
        "certificate": str(identity.path),
        "privateKey": str(identity.key),
        "httpPort": 80,
        "tlsPort": 443,
    }
    (config := folder / "pebble.json").write_text(json.dumps({"pebble": settings}))
    names = f"""pebble-challtestsrv -dns01={DNS} -defaultIPv4={GUEST} -defaultIPv6=
        -http01= -https01= -tlsalpn01= -management={LOOPBACK}:8055"""
    server = f"""env PEBBLE_VA_NOSLEEP=1 PEBBLE_WFE_NONCEREJECT=0 PEBBLE_AUTHZREUSE=0
        pebble -config={config} -dnsserver={DNS}"""
    client = f"""env REQUESTS_CA_BUNDLE={tls.authority().root} no_proxy=* certbot -n
        --server=https://{DIRECTORY}/dir --agree-tos --register-unsafely-without-email
        --config-dir={folder} --work-dir={folder}/work --logs-dir={folder}/logs"""
    with background(*names.split()), background(*server.split()):
        eventually(lambda: _listens(14000) and _listens(8055), "Pebble")
        yield lambda arguments: run(*client.split(), *arguments.split())
