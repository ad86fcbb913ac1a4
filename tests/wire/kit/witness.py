# SPDX-License-Identifier: GPL-2.0
"""Bystanders, which must do well while others misbehave."""

import threading
import time

from kit.scale import eventually


class Witness:
    """A context manager that repeats a check in a thread, and fails if any repeat does."""

    def __init__(self, check, pause=0.05):
        self.rounds, self.slowest = 0, 0.0
        self._check, self._pause = check, pause
        self._error = None
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.wait(1)
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._thread.join()
        self._raise()

    def __str__(self):
        return f"{self._check.__name__}: {self.rounds} rounds, the slowest {self.slowest:.2f} s"

    def _raise(self):
        if self._error:
            raise self._error

    def _repeat(self):
        try:
            while not self._ending.wait(self._pause):
                began = time.monotonic()
                self._check()
                self.slowest = max(self.slowest, time.monotonic() - began)
                self.rounds += 1
        except Exception as error:
            self._error = error

    def wait(self, rounds):
        goal = self.rounds + rounds
        eventually(lambda: self._raise() or self.rounds >= goal, self._check.__name__)
