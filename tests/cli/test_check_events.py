"""What `nodbot check` and `nodbot add` make of events."""

import tomllib

import pytest

CONFIG = 'model.name = "m"\nroles.admin = [1]\n'
EVENT = '[events.shipped]\nto.role = "admin"\ntext = "Hello"\nauth = { type = "bearer", secret = "SECRET" }\n'
LONG = "a-long-and-random-secret"


@pytest.mark.parametrize(
    ("server", "secret", "said"),
    [("[event_server]\n", "abc1", "is short enough to guess"), ("", LONG, "no port is open")],
)
async def test_a_short_secret_and_a_closed_port_are_warnings(nodbot, tmp_path, server, secret, said):
    (config := tmp_path / "nodbot.toml").write_text(CONFIG + server + EVENT.replace("SECRET", secret))
    ran = await nodbot(config, "check", "--offline")
    assert (ran.code, said in ran.out, "1 warning" in ran.out) == (0, True, True)


async def test_a_recipes_events_fit_beside_the_operators_and_get_a_secret_of_their_own(nodbot, tmp_path):
    (config := tmp_path / "nodbot.toml").write_text(f"{CONFIG}[event_server]\n{EVENT.replace('SECRET', LONG)}")
    ran = await nodbot(config, "add", "vendure", "--yes")
    assert ran.code == 0, ran.err
    events = tomllib.loads(config.read_text())["events"]
    assert (sorted(events), events["cancelled"]["to"]) == (["cancelled", "shipped", "shipped_2"], {"role": "admin"})
    assert "0 errors, 0 warnings" in (await nodbot(config, "check", "--offline")).out
    settings = tomllib.loads(ran.out.partition("under [bot]:\n")[2].partition("\n\n")[0])
    assert (settings["context"], settings["starters"][1]["tool"]) == (["my_orders"], "find_products")
