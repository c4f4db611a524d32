"""`nodbot try` on an operator's copy of the sample shop, with a live Telegram named in its .env."""

import signal

import pytest

from bot.demo import stand_in
from bot.demo.shop import set_up_shop
from bot.playground.loopback import serve
from bot.playground.personas import made_up_holders, personas_for
from bot.playground.server import BotApiServer

CLERK = 201


@pytest.mark.parametrize(
    ("flags", "receipt", "status"),
    [
        ((), "Simulated", "pending"),
        pytest.param(("--live-writes",), "Order DD20250004 is cancelled", "cancelled", marks=pytest.mark.integration),
    ],
)
async def test_try_touches_nothing_live_unless_writes_are_asked_for(launch, tmp_path, flags, receipt, status):
    config = set_up_shop(tmp_path)
    config.write_text(config.read_text().replace("[roles]\nclerk", "[roles]\ncourier = []\nclerk"))
    async with serve(stand_in.application()) as model, BotApiServer("1:live") as live:
        taken = live.url.rpartition(":")[2]  # a port that a live bot would hold
        web = f'\n[webhook]\nurl = "https://127.0.0.1:{taken}/hook"\nport = {taken}\n[console]\nport = {taken}\n'
        config.write_text(config.read_text() + web)
        (tmp_path / ".env").write_text(f"TELEGRAM_BOT_TOKEN={live.token}\nOPENAI_BASE_URL={model}/v1\n")
        before = set(tmp_path.iterdir())
        trial = await launch("try", *flags, TELEGRAM_API_URL=live.url)
        async with trial.session.get(trial.url) as response:
            page = await response.text()
        assert all(f"<b>{name}</b>" in page for name in ("Courier", "Clerk", "Manager", "Admin", "Stranger"))
        assert ("Writes are live" in page) == bool(flags)

        await trial.confirm(CLERK, await trial.ask(CLERK, "Cancel DD20250004", "Iron teapot"))
        await trial.sees(CLERK, receipt)
        trial.process.send_signal(signal.SIGTERM)
        assert await trial.process.wait() == 0
    assert trial.shop("SELECT status FROM orders WHERE id = 'DD20250004'", tmp_path / "shop.db") == [(status,)]
    assert (live.calls, live.refusals) == ([], [])
    assert set(tmp_path.iterdir()) == before
    assert list(trial.temporary.iterdir()) == []


def test_each_role_is_shown_by_its_own_person_where_it_has_one():
    roles = {"admin": [1, 2], "manager": [1], "clerk": [1001], "packer": [1001], "courier": []}
    roles |= made_up_holders(roles)
    assert [(one.id, one.name) for one in personas_for(roles)] == [
        (2, "Admin"),
        (1, "Manager"),
        (1001, "Clerk, packer"),
        (1002, "Courier"),
        (1003, "Stranger"),
    ]
