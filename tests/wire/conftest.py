# SPDX-License-Identifier: GPL-2.0
"""One guest serves all tests. Each test loads the module anew, and must leave the kernel clean."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

pytest.register_assert_rewrite("kit")

from kit import addresses, carrier, dns, scale, tls  # noqa: E402
from kit.origin import Origin  # noqa: E402
from kit.proxy import Proxy  # noqa: E402
from lab import build, kernel, programs  # noqa: E402
from lab.guest import HOST, MEMORY_CHECKS, Guest  # noqa: E402
from lab.host import LabError  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--kernel", choices=kernel.NAMES, default="6.12")
    parser.addoption("--cpus", type=int, default=2, help="of the guest")
    parser.addoption("--shard", default="1/1", help="K/N runs every Nth test, from the Kth")
    parser.addoption(
        "--transport", choices=("tcp", "tls", "h2c"), default="tcp", help="of the clients"
    )
    parser.addoption("--faults", action="store_true", help="DEBUG=1 on a stock kernel too")
    parser.addoption(
        "--leaks", action="store_true", help="kmemleak after each test, not at the end"
    )


def pytest_configure(config):
    scale.debug = config.option.kernel == "debug"
    tls.everywhere = config.option.transport == "tls"
    carrier.everywhere = config.option.transport == "h2c"
    config.addinivalue_line("markers", "http1(why): the test has no meaning over HTTP/2")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that fixtures still clean up


def pytest_collection_modifyitems(config, items):
    number, count = map(int, config.option.shard.split("/"))
    items[:] = items[number - 1 :: count]


def pytest_runtest_setup(item):
    if carrier.everywhere and (marker := item.get_closest_marker("http1")):
        pytest.skip(*marker.args)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Show Gale's counters and log with a failure."""
    report = yield
    if call.when == "call" and report.failed and (guest := item.funcargs.get("guest")):
        with suppress(LabError):
            show = "grep -v ': 0$' /proc/gale/perfstat; dmesg | tail -n 20"
            report.sections.append(("guest", guest.busybox(show, check=False)))
    return report


class Machine:
    """Boots a guest when one is needed, which is again after the kernel has complained."""

    def __init__(self, options):
        self.options = options
        self.kernel = kernel.fetch(options.kernel)
        self._guest = None

    def guest(self):
        if not self._guest:
            checks = "" if self.kernel.debug else MEMORY_CHECKS
            self._guest = Guest(self.kernel, cpus=self.options.cpus, append=checks)
        return self._guest

    def clean_up(self, *, scan):
        if not (guest := self._guest):
            return
        try:
            guest.busybox("[ ! -e /sys/module/gale ] || rmmod gale && dmesg -c >/dev/null")
            leaks = guest.leaks() if scan and self.kernel.debug else ""
            trouble = guest.report() or leaks
        except LabError as error:
            trouble = f"{error}\n{guest.report()}"
        if trouble:
            self.shut_down()
            pytest.fail(f"the kernel complains:\n{trouble}", pytrace=False)

    def shut_down(self):
        if self._guest:
            self._guest.close()
        self._guest = None


@pytest.fixture(scope="session")
def machine(pytestconfig):
    machine = Machine(pytestconfig.option)
    yield machine
    machine.clean_up(scan=True)
    machine.shut_down()


@pytest.fixture(scope="session")
def binary(machine):
    try:
        return build.module(machine.kernel, faults=machine.options.faults)
    except LabError as error:
        pytest.exit(str(error), returncode=1)


@pytest.fixture
def guest(machine):
    yield machine.guest()
    machine.clean_up(scan=machine.options.leaks)


@pytest.fixture
def gale(binary, guest):
    """The module, not yet loaded."""
    proxy = Proxy(guest, binary)
    yield proxy
    proxy.close_clients()
    with suppress(LabError):
        proxy.end_galed()


@pytest.fixture
def stack(guest):
    """Context managers and callbacks that end with the test, before the kernel is checked."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_origin(stack):
    def make(*arguments, **options):
        origin = Origin(*arguments, **options)
        stack.callback(origin.close)
        return origin

    return make


@pytest.fixture
def origin(new_origin):
    return new_origin()


@pytest.fixture
def nginx(stack):
    return stack.enter_context(programs.nginx())


@pytest.fixture
def zone(guest, stack):
    """The only DNS server that the guest asks."""
    return stack.enter_context(dns.serving(guest))


@pytest.fixture
def client(gale, origin):
    """A client of Gale, which runs with its defaults in front of `origin`."""
    gale.serve(origin)
    return gale.connect()


@pytest.fixture
def meanwhile():
    """meanwhile(function, *arguments) runs it in a thread and returns its future."""
    threads = ThreadPoolExecutor(max_workers=64)
    yield threads.submit
    threads.shutdown(wait=False)


@pytest.fixture
def quick_acks(guest, stack):
    """The guest acknowledges each segment at once, so Peer.send_apart() need not wait long."""
    guest.run(f"ip route add {HOST} dev eth0 quickack 1")
    stack.callback(guest.busybox, f"ip route del {HOST}")


@pytest.fixture(params=[4, 6], ids=["ipv4", "ipv6"])
def family(request, gale, stack):
    """Runs the test for each IP version, with the addresses of two clients."""
    return stack.enter_context(addresses.family(gale, request.param))
