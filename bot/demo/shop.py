"""A fresh copy of the sample shop."""

import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path
from typing import Any

from bot.config.load import Config, load_config
from bot.playground.controls import own_console

_SAMPLE = Path(__file__).parent
_WEBSITE = "https://shop.example"


def set_up_shop(folder: Path, website: str = _WEBSITE) -> Path:
    """Returns the config, whose photos and links are at `website`."""
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript((_SAMPLE / "shop.sql").read_text(encoding="utf-8"))
    config = folder / "nodbot.toml"
    config.write_bytes((_SAMPLE / config.name).read_bytes().replace(_WEBSITE.encode(), website.encode()))
    return config


def with_sample_weather(path: Path, environment: dict[str, str], model: dict[str, Any], url: str) -> Config:
    """The shop's config, with this [model] table, and with the weather and its places from the server at `url`."""
    tools = tomllib.loads(path.read_text(encoding="utf-8"))["tools"]
    relabelled = "merge(@, {source: 'sample data'})"
    sampled = {
        "weather": tools["weather"] | {"url": url, "title": "Weather (sample data)", "select": relabelled},
        "time": tools["time"] | {"url": url},
    }
    overrides = {"model": model, "tools": sampled, "console": own_console()}
    if model["api"] == "local":  # after a read of the context, the small model calls a request for approval done
        overrides["bot"] = {"context": []}
    config = load_config(path, environment=environment, overrides=overrides)
    config.toolbox.tools["weather"].action.credit = None  # Open-Meteo had no part in the sample weather
    return config
