"""The files that `nodbot init` writes."""

from dataclasses import dataclass, field

from tools.values import to_json

DOTENV_HEADING = "# Secrets. Keep this out of version control.\n"
_CONFIG = """\
# `nodbot check` reviews this file, and a running bot picks up each saved change. Secrets belong in .env.

[bot]
instructions = "You are the assistant of my business. Answer briefly."
public = false   # true lets anyone chat; false, only people with a role
timezone = "UTC" # such as "Europe/Berlin"

[model]
{model}

[roles] # Telegram ids. The bot tells a stranger theirs.
admin = [{admin}]

[tools.calculator]
kind = "calculator"

[tools.time] # a small town that it does not know is looked up at Open-Meteo, on the terms below
kind = "time"

# To turn weather on, remove the # from the next table. Open-Meteo's free service is for non-commercial use only:
# a business needs api_key, or the url of its own server.
# [tools.weather]
# kind = "weather"

# Your own data. `nodbot add stock.csv` writes tools like this one. Reads run by themselves; a write, only after a tap.
# [tools.check_inventory]
# kind = "table"
# description = "Find products by name or SKU."
# file = "stock.csv"
"""


@dataclass(frozen=True)
class Provider:
    title: str
    model: dict[str, str]
    key_variable: str | None


OPENAI = Provider("OpenAI", {"name": "gpt-6-luna"}, "OPENAI_API_KEY")
ANTHROPIC = Provider("Anthropic", {"name": "claude-haiku-5-5", "api": "anthropic"}, "ANTHROPIC_API_KEY")
COMPATIBLE = Provider("Another server with OpenAI's API, such as DeepSeek, OpenRouter or Ollama", {}, "MODEL_API_KEY")
LOCAL = Provider("A model on this machine (needs nodbot's [local] extra, and a large download)", {"api": "local"}, None)
PROVIDERS = (OPENAI, ANTHROPIC, COMPATIBLE, LOCAL)


@dataclass
class Answers:
    model: dict[str, str]
    variables: dict[str, str] = field(default_factory=dict)  # for .env; an empty one is left for the operator
    admin: int | None = None

    @property
    def config(self) -> str:
        model = "\n".join(f"{key} = {to_json(value)}" for key, value in self.model.items())
        return _CONFIG.format(model=model, admin=self.admin or "")

    @property
    def dotenv(self) -> str:
        return "".join(f"{name}={_quoted(value)}\n" for name, value in self.variables.items())


def _quoted(value: str) -> str:
    return to_json(value) if any(character in value for character in " #'\"\\") else value
