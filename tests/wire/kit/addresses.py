# SPDX-License-Identifier: GPL-2.0
"""Clients that come from different addresses, of either family."""

from contextlib import contextmanager
from dataclasses import dataclass

from lab.guest import GUEST, GUEST6, HOST6, OTHER_HOSTS, TAP
from lab.host import run


@dataclass(frozen=True)
class Family:
    gale: object
    guest: str
    one: str
    twin: str  # counts as the same client as one
    other: str
    listed: str  # how a block of one is listed

    def connect(self, source=None, **options):
        return self.gale.connect(self.guest, source=source or self.one, **options)


@contextmanager
def family(gale, version):
    if version == 4:
        one, other = OTHER_HOSTS[:2]
        yield Family(gale, GUEST, one, one, other, one)
        return
    addresses = ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", "2001:db8:0:2::1")
    gale.guest.busybox(f"ip -6 route add 2001:db8::/48 via {HOST6}")
    for address in addresses:
        run("ip", "address", "replace", f"{address}/128", "dev", TAP, "nodad", "preferred_lft", "0")
    yield Family(gale, GUEST6, *addresses, "2001:db8:0:1::/64")
    gale.guest.busybox("ip -6 route del 2001:db8::/48")
