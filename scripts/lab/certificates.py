# SPDX-License-Identifier: GPL-2.0
"""Throwaway authorities and certificates, made with the openssl program."""

import itertools
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from lab.host import run

KINDS = {"ecdsa": "ec -pkeyopt ec_paramgen_curve:P-256", "rsa": "rsa:2048"}
# A guest's clock may be behind the host's, and only `openssl ca` can set an earlier start.
SIGNING = "ca -batch -notext -preserveDN -rand_serial -startdate 20200101000000Z -days 7"
SETTINGS = """
[ca]
default_ca = lab
[lab]
database = {index}
serial = {index}.serial
new_certs_dir = {folder}
default_md = sha256
copy_extensions = copy
policy = any
[any]
commonName = supplied
organizationName = optional
"""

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
        request, settings, index = (stem.with_suffix(end) for end in (".csr", ".conf", ".index"))
        options = f"req -config /dev/null -noenc -utf8 -newkey {KINDS[kind]}".split()
        options += [f"-addext={extension}" for extension in extensions]
        run("openssl", *options, "-subj", subject, "-keyout", made.key, "-out", request)
        index.write_text("")
        settings.write_text(SETTINGS.format(index=index, folder=self._folder))
        signer = (issuer.own if issuer else made).key
        options = f"{SIGNING} -config {settings} -keyfile {signer}".split()
        options += [f"-cert={issuer.own.path}" if issuer else "-selfsign"]
        run("openssl", *options, "-in", request, "-out", made.path)
        if issuer and issuer._parent:
            made.path.write_text(made.path.read_text() + issuer.own.path.read_text())
        return made
