"""Fails a test that connects to another machine, or looks up a name other than this machine's.

It covers Python's sockets and uvloop's, in the test's own process. It does not cover child processes, such as a
launched `nodbot` or a browser, nor other compiled libraries with sockets of their own, such as libpq.
"""

import ipaddress
import socket
import sys
from contextlib import suppress

import pytest

_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"}


class NotLocal(RuntimeError):
    """Not an OSError, which a client would take for a reason to try again."""


def _is_local(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return not host or host.lower() in ("localhost", socket.gethostname().lower())
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class Guard:
    def __init__(self):
        self.is_on, self.refused = False, []

    def check(self, target):
        """`target` is a host, or a tuple that begins with one."""
        host = target[0] if isinstance(target, tuple) else target
        if self.is_on and not _is_local(host):
            self.refused.append(host)
            raise NotLocal(f"a test may not reach {host!r}, unless it is marked integration(downloads=True)")

    def audit(self, event, arguments):
        if event in _LOOKUPS:
            self.check(arguments[0])

    def before(self, method, target_of):
        def checked(*arguments, **named):
            self.check(target_of(*arguments, **named))
            return method(*arguments, **named)

        return checked

    def finish(self):
        """The code under test may have swallowed the error."""
        refused, self.is_on, self.refused = self.refused, False, []
        if refused:
            pytest.fail(f"the test tried to reach {refused}")


def _address(*arguments):
    return arguments[-1] if isinstance(arguments[-1], tuple) else None  # otherwise a Unix socket's path


def _methods():
    # A socket looks a name up before it raises its audit event, so the hook would come too late for these.
    for name in ("connect", "connect_ex", "sendto", "sendmsg"):
        yield socket.socket, name, _address
    with suppress(ImportError):
        from uvloop import Loop

        yield Loop, "sock_connect", _address
        yield Loop, "getaddrinfo", lambda _loop, host, *_, **__: host
        yield Loop, "getnameinfo", lambda _loop, sockaddr, *_, **__: sockaddr
        yield Loop, "create_connection", lambda _loop, protocol_factory, host=None, *_, **__: host


@pytest.fixture(scope="session")
def _installed_guard():
    guard = Guard()
    sys.addaudithook(guard.audit)
    with pytest.MonkeyPatch.context() as patch:
        for owner, name, target_of in _methods():
            if hasattr(owner, name):
                patch.setattr(owner, name, guard.before(getattr(owner, name), target_of))
        yield guard


@pytest.fixture(autouse=True)
def network_guard(request, _installed_guard):
    """Off only for a test that is marked `integration(downloads=True)`."""
    _installed_guard.is_on = not any(mark.kwargs.get("downloads") for mark in request.node.iter_markers("integration"))
    yield _installed_guard
    _installed_guard.finish()
