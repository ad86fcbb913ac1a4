# SPDX-License-Identifier: GPL-2.0
"""Mixed clients and misbehaving servers, under one random disturbance after another.

A feature joins with a line in SETTINGS or DISTURBANCES, or a client in kit/traffic/clients.py.
"""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

from kit import control, faults, scale, tls, traffic
from kit.traffic import Traffic, clients, expect_health, servers, streams
from lab.guest import HOST, OTHER_HOSTS, GuestError

SECONDS = float(os.environ.get("SOAK_SECONDS", 0))  # 0: each disturbance once
SEED = int(os.environ.get("SOAK_SEED", 1))

# A configuration takes one choice from each line.
SETTINGS = (
    ("server_queue_size 1;", "server_queue_size 4;", "server_queue_size 32;"),
    ("sched ratio;", "sched ratio dynamic;", "sched leastconn;", "sched hash;"),
    ("", "", "memory_limit 8m;"),
    ("", "server_forward_retries 1;"),
    # With less, a slow machine would serve each request only just too late, and none at all.
    ("", f"server_forward_timeout {scale.patience() // 5};"),
    ("", "server_read_timeout 1s; client_send_timeout 1s;"),
    ("", "server_failover_http 502 20 1s;"),
    (
        "",
        "health probe; health_check probe { request_url /probe/9/length/honest; interval 300ms; }",
    ),
    ("", "req_hdr_set X-Asked $host; resp_hdr_set X-Answered $host;"),
    (
        "",
        "frang_limits { request_rate 100000; concurrent_tcp_connections 10000; client_min_rate 1"
        " grace=1h; http_uri_len 8k; http_body_len 1g; http_resp_code_block 5* 100000 1s; }",
    ),
    ("", "sticky { sticky_sessions allow_failover; }", "http_nctl_brange 0x21-0xff;"),
    ("cache 1;", "cache 2;", "cache 1; cache_max_object 50k;", "cache 0;"),
    ("cache_size 1m; cache_purge; cache_purge_acl 192.0.2.0/24;",),
    ("", "max_concurrent_streams 4;"),
    ("", "access_log /dev/null;", "access_log /dev/null format=json;"),
    ("grace_shutdown_time 0;", "grace_shutdown_time 500ms;"),
)
POOLS = ("", "", "conns_n=1", "conns_n=4", "max_conns=3", "conns_n=2 max_conns=3")


class Soak:
    def __init__(self, gale, origins, zone):
        self.gale, self.guest, self.origins, self.zone = gale, gale.guest, origins, zone
        zone.set("origin.test", HOST)
        self.chance = random.Random(SEED)
        self.traffic = None

    def configuration(self):
        chance = self.chance
        origins = chance.sample(self.origins, chance.randint(1, len(self.origins)))
        lines = [f"server {origin.endpoint} {chance.choice(POOLS)};" for origin in origins]
        lines += chance.choice(([], [f"server origin.test:{self.origins[0].port};"]))
        # Shorter than a client's patience, so that a client that times out has met a hang.
        lines.append(f"server_wait_timeout {scale.patience() // 4};")
        lines.append(f"listen 80 proto=h2c; listen 443 proto=h2; {tls.certificate().directives}")
        return "\n".join([*lines, *map(chance.choice, SETTINGS)])

    def start(self):
        self.gale.config.write_text(self.configuration())
        self.gale.set_state("start")

    def load(self):
        self.gale.load(self.configuration(), "tls_key_records=64")
        self.gale.start_galed()


@contextmanager
def reload(soak):
    try:
        soak.start()
    except GuestError:
        # Under this load the debug kernel can take that long. The old configuration must go on.
        assert scale.debug and "galed did not answer" in soak.guest.read("/proc/gale/error")
    yield


@contextmanager
def restart(soak):
    soak.gale.set_state("stop")
    with soak.traffic.resting():
        soak.start()
    yield


@contextmanager
def unload(soak):
    soak.gale.unload()
    with soak.traffic.resting():
        soak.load()
    yield


@contextmanager
def killed_galed(soak):
    soak.gale.end_galed("KILL")
    yield
    with soak.traffic.resting():
        soak.gale.start_galed()


@contextmanager
def killed_worker(soak):
    for worker in sorted(soak.gale.galed.workers())[-1:]:
        soak.guest.busybox(f"kill -KILL {worker}", check=False)
    yield


@contextmanager
def moved_name(soak):
    """To an address at which nothing listens."""
    soak.zone.set("origin.test", OTHER_HOSTS[0])
    yield
    soak.zone.set("origin.test", HOST)


@contextmanager
def drained_server(soak):
    order = f"default {soak.chance.choice(sorted(control.servers(soak.gale)))} >{control.DRAIN}"
    # One that has a name may be gone at any moment.
    soak.guest.busybox(f"echo drain {order}; cat /proc/gale/conns >/dev/null")
    yield
    soak.guest.busybox(f"echo enable {order}", check=False)


@contextmanager
def failing_sites(soak):
    with ExitStack() as stack:
        for site in soak.chance.sample(faults.RUNNING_SITES, 3):
            stack.enter_context(faults.failing(soak.gale, site, soak.chance.randint(2, 40)))
        yield


@contextmanager
def killed_sockets(soak):
    faults.kill_sockets(soak.guest, soak.chance.choice(("sport = :80", "sport != :80")))
    yield


def bad_network(soak):
    return faults.bad_network(soak.guest)


def cpu_offline(soak):
    return faults.cpu_offline(soak.guest)


def failing_kernel(soak):
    return faults.kernel_failing(soak.guest, soak.chance.choice(faults.KERNEL_ALLOCATORS), 2)


DISTURBANCES = [reload, reload, restart, unload, failing_sites, failing_sites, killed_sockets]
DISTURBANCES += [killed_galed, killed_worker, moved_name, drained_server]
DISTURBANCES += [bad_network, cpu_offline, *([failing_kernel] if scale.debug else [])]


def schedule(chance):
    deadline = time.monotonic() + SECONDS
    yield from chance.sample(DISTURBANCES, len(DISTURBANCES))
    while time.monotonic() < deadline:
        yield chance.choice(DISTURBANCES)


def test_soak(gale, guest, new_origin, zone):
    soak = Soak(gale, [traffic.serve(new_origin()) for _ in range(3)], zone)
    soak.load()
    done, seconds = Counter(), Counter()
    kinds = clients.ALL + clients.CACHING + streams.ALL
    # On the debug kernel, more would only wait for each other, and starve the guest's shell.
    if scale.debug:
        kinds = (*dict.fromkeys(kinds), clients.sharing)
    over_tls = (clients.persistent, clients.uploading, clients.tunnelling, clients.quitting)
    kinds += clients.secured(scale.scaled(dict.fromkeys(clients.ALL), debug_kernel=over_tls))
    kinds += clients.secured([streams.multiplexing], alpn="h2")
    with Traffic(kinds, tricks=servers.TRICKS, seed=SEED) as load:
        soak.traffic = load
        for disturbance in schedule(random.Random(SEED)):
            done[disturbance.__name__] += 1
            began = time.monotonic()
            try:
                with disturbance(soak):
                    time.sleep(2 if SECONDS else 0.5)
                load.wait_for_responses()
                assert not guest.report()
            except Exception as error:
                error.add_note(f"at {disturbance.__name__}, with:\n{gale.config.read_text()}")
                raise
            seconds[disturbance.__name__] += round(time.monotonic() - began)
    print(f"\nseed {SEED}\noutcomes: {dict(load.outcomes)}\ndisturbances: {dict(done)}")
    print(f"seconds: {dict(seconds)}")
    gale.config.write_text(f"server {soak.origins[0].endpoint};")
    gale.set_state("start")
    expect_health(gale)
