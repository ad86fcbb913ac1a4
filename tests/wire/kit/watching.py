# SPDX-License-Identifier: GPL-2.0
"""The access log and the metrics, as their readers see them."""

import json
import re

from kit.control import galectl_path
from kit.scale import eventually


class Log:
    """A file that galed writes in the guest, and the test reads on the host."""

    def __init__(self, guest, name="access.log", form="json"):
        self.path = guest.scratch / name
        self.path.unlink(missing_ok=True)
        self.directive = f"access_log {self.path} format={form};"
        self._taken = 0

    def lines(self):
        """The whole ones. Decoding fails for any byte that is not ASCII."""
        return self.path.read_bytes().decode("ascii").split("\n")[:-1] if self.path.exists() else []

    def next_lines(self, count):
        start, self._taken = self._taken, self._taken + count
        eventually(lambda: len(self.lines()) >= self._taken, f"line {self._taken} of the log")
        return self.lines()[start : self._taken]

    def next(self):
        return json.loads(*self.next_lines(1))

    def expect(self, **wanted):
        entry = self.next()
        assert {key: entry[key] for key in wanted} == wanted, entry
        return entry


def galectl_command(arguments):
    return f"{galectl_path()} {arguments}"


def samples(text):
    """The value of each series. None may stand twice."""
    pairs = re.findall(r"^([^#\s]\S*) (\S+)$", text, re.MULTILINE)
    assert len(dict(pairs)) == len(pairs) == len(re.findall("^[^#]", text, re.MULTILINE))
    return {series: float(value) for series, value in pairs}


def metrics(gale):
    return samples(gale.guest.read("/proc/gale/metrics"))


def requests_of(gale, vhost=""):
    """The requests of a vhost by their class, without those that are zero."""
    found = metrics(gale)
    classes = ("none", "1xx", "2xx", "3xx", "4xx", "5xx")
    counts = {
        code: found[f'gale_requests_total{{vhost="{vhost}",code="{code}"}}'] for code in classes
    }
    return {code: count for code, count in counts.items() if count}
