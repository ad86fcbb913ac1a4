# SPDX-License-Identifier: GPL-2.0
"""Mixed clients and servers that check every message, to run while a test disturbs Gale."""

import itertools
import threading
from collections import Counter
from contextlib import contextmanager

from kit.scale import eventually, patience, scaled
from kit.traffic import clients, servers
from lab.guest import GUEST

_health_checks = itertools.count()


class Traffic:
    """A context manager, with a thread for each entry of `kinds`, a list of clients.

    A message that is wrong fails the test. One that plainly failed is only counted in `outcomes`.
    """

    def __init__(self, kinds=clients.POLITE, *, tricks=(), seed=1, address=GUEST):
        self.outcomes = Counter()
        self._wrong = []
        self._lock = threading.Lock()
        self._ending = False
        self._gate = threading.Lock()
        self._visitors = [
            clients.Visitor(f"{seed}-{number}", address, tricks, self._count)
            for number in range(len(kinds))
        ]
        self._threads = [
            threading.Thread(target=self._visit, args=pair, daemon=True)
            for pair in zip(kinds, self._visitors, strict=True)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._ending = True
        for thread in self._threads:
            thread.join(2 * patience())
        self.check()
        assert not any(thread.is_alive() for thread in self._threads), "a client hangs"

    def _count(self, outcome):
        with self._lock:
            self.outcomes[outcome] += 1

    def _visit(self, kind, visitor):
        while not self._ending and not self._wrong:
            with self._gate:
                pass
            try:
                visitor.visit(kind)
            except Exception as error:
                error.add_note(f"the client: {kind.__name__}; its last order: {visitor.last}")
                self._wrong.append(error)

    @contextmanager
    def resting(self):
        """No client begins another visit. A busy debug kernel takes a minute to start a program."""
        with self._gate:
            yield

    def check(self):
        if self._wrong:
            raise self._wrong[0]

    def wait_for_responses(self, count=20):
        """Wait until so many more responses have come whole; fewer on the debug kernel."""
        goal = self.outcomes["whole"] + scaled(count, debug_kernel=count // 3)
        eventually(lambda: self.check() or self.outcomes["whole"] >= goal, "whole responses")

    def failures(self):
        return {name: count for name, count in self.outcomes.items() if name != "whole"}


def serve(origin):
    """Have an origin answer the clients of this package."""
    return origin.serve_connections(servers.Server().converse)


def expect_health(gale, address=GUEST):
    """Gale serves every polite client without a failure, and then holds nothing for them."""
    visitor = clients.Visitor(f"health{next(_health_checks)}", address, (), (seen := []).append)
    # A server that was marked down, or a connect that backs off, may take a moment.
    eventually(lambda: visitor.visit(clients.single) or seen[-1] == "whole", "Gale to recover")
    seen.clear()
    for kind in clients.POLITE:
        visitor.visit(kind)
    assert set(seen) == {"whole"}
    gale.wait_until_idle()
    gale.wait_for("Client connections active", 0)
