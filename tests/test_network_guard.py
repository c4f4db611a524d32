"""No test here makes an attempt at another machine: outside addresses go only to the guard's own check."""

import socket

import pytest

from tests.support import network_guard as guarding


@pytest.mark.parametrize("target", ["shop.invalid", b"shop.invalid", ("192.0.2.1", 80), ("2001:db8::1", 80, 0, 0)])
def test_another_machine_is_refused_before_the_call_and_fails_the_test(network_guard, target):
    calls = []
    with pytest.raises(guarding.NotLocal):
        network_guard.before(calls.append, lambda one: one)(target)
    assert not calls
    with pytest.raises(pytest.fail.Exception, match="tried to reach"):
        network_guard.finish()


@pytest.mark.parametrize("target", [None, "localhost", ("127.0.0.2", 80), "::1", "::ffff:127.0.0.1", "0.0.0.0"])
def test_this_machine_is_allowed(network_guard, target):
    network_guard.check(target)
    assert not network_guard.refused


def test_sockets_lookups_and_uvloop_all_pass_the_check(network_guard, monkeypatch):
    loop = pytest.importorskip("uvloop").new_event_loop()
    monkeypatch.setattr(guarding, "_is_local", lambda host: False)  # so that loopback stands for another machine
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
        address = server.getsockname()
        for attempt in (
            lambda: client.connect(address),
            lambda: socket.getaddrinfo(*address),
            lambda: loop.getaddrinfo(*address),
            lambda: loop.sock_connect(client, address),
            lambda: loop.create_connection(object, *address),
        ):
            with pytest.raises(guarding.NotLocal):
                attempt()
    loop.close()
    network_guard.refused.clear()
