# SPDX-License-Identifier: GPL-2.0
"""Requests for any host, and servers that say who they are."""

from kit.messages import SITE, lines


def get(target="/", *headers, host=SITE, method="GET"):
    return lines(f"{method} {target} HTTP/1.1", f"Host: {host}", *headers)


def text_of(client, *arguments, **options):
    """The body of the response to get(), which must be a 200."""
    reply = client.ask(get(*arguments, **options))
    assert reply.status == 200, reply.body
    return reply.body.decode()


def answering(origin, name):
    """Let a server answer everything with a name."""
    return origin.serve(lambda seen: seen.respond(body=name))


def vhosts(*names):
    """Vhosts that only a chain leads to. Each answers with its name."""
    return "".join(f"vhost {name} {{ server_name; return 200 {name}; }}\n" for name in names)
