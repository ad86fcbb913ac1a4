# SPDX-License-Identifier: GPL-2.0
"""Answers with the target and the body."""


def application(environ, start_response):
    body = environ["RAW_URI"].encode() + environ["wsgi.input"].read()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]
