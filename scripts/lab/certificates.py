# SPDX-License-Identifier: GPL-2.0
"""Throwaway authorities and certificates, made with the openssl program."""

import itertools
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from lab.host import run

KINDS = {"ecdsa": "ec -pkeyopt ec_paramgen_curve:P-256", "rsa": "rsa:2048"}

_serials = itertools.count(1)


@dataclass(frozen=True)
class Certificate:
    path: Path  # it is followed by its chain
    key: Path

    @property
    def directives(self) -> str:
        return f"tls_certificate {self.path}; tls_certificate_key {self.key};"


def _alternative(name: str) -> str:
    try:
        return f"IP:{ip_address(name)}"
    except ValueError:
        return f"DNS:{name}"


class Authority:
    def __init__(self, folder: Path, name: str, parent: "Authority | None" = None) -> None:
        self._folder, self._parent = folder, parent
        self.own = self._make(parent, f"/CN={name}", "ecdsa", "basicConstraints=critical,CA:TRUE")
        self.root: Path = parent.root if parent else self.own.path

    def issue(self, *names: str, kind: str = "ecdsa", subject: str = "") -> Certificate:
        alternatives = "subjectAltName=" + ",".join(map(_alternative, names))
        subject = subject or f"/CN={names[0]}"
        return self._make(self, subject, kind, "basicConstraints=CA:FALSE", alternatives)

    def _make(
        self, issuer: "Authority | None", subject: str, kind: str, *extensions: str
    ) -> Certificate:
        stem = self._folder / f"certificate-{next(_serials)}"
        made = Certificate(stem.with_suffix(".pem"), stem.with_suffix(".key"))
        options = f"req -x509 -config /dev/null -days 7 -noenc -utf8 -newkey {KINDS[kind]}".split()
        options += [f"-addext={extension}" for extension in extensions]
        if issuer:
            options += [f"-CA={issuer.own.path}", f"-CAkey={issuer.own.key}"]
        run("openssl", *options, "-subj", subject, "-keyout", made.key, "-out", made.path)
        if issuer and issuer._parent:
            made.path.write_text(made.path.read_text() + issuer.own.path.read_text())
        return made
