"""Which model the keys and options choose for the demo, if any."""

from collections.abc import Mapping
from pathlib import Path

import aiohttp

from bot.config.load import read_variables
from bot.models.address import address_problem
from bot.models.settings import DEFAULT_LOCAL_MODEL
from tools.mistakes import mistake
from tools.network import VARIABLES, Network
from tools.network.sessions import http_session

_VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", *VARIABLES)
_OPENAI_DEFAULT = "gpt-6-luna"
_ANTHROPIC_DEFAULT = "claude-haiku-5-5"


def model_variables(config_path: Path) -> dict[str, str]:
    """Nothing else in a .env may reach the demo: it holds the live bot's token."""
    return {name: value for name, value in read_variables(config_path).items() if name in _VARIABLES}


async def choose_model(variables: Mapping[str, str], name: str | None, *, local: bool) -> dict[str, str] | None:
    """The [model] table, or None when nothing names a model."""
    if local:
        return {"api": "local", "name": name or DEFAULT_LOCAL_MODEL}
    has_openai = "OPENAI_API_KEY" in variables or "OPENAI_BASE_URL" in variables
    has_anthropic = "ANTHROPIC_API_KEY" in variables
    if has_anthropic and (not has_openai or (name or "").startswith("claude")):
        return {"api": "anthropic", "name": name or _ANTHROPIC_DEFAULT}
    if has_openai:
        return {"name": name or await _default_name(variables)}
    if name:
        raise mistake("--model", "needs a provider; set OPENAI_API_KEY, OPENAI_BASE_URL or ANTHROPIC_API_KEY.")
    return None


async def _default_name(variables: Mapping[str, str]) -> str:
    url = variables.get("OPENAI_BASE_URL", "").strip().rstrip("/").removesuffix("/chat/completions")
    if not url or "api.openai.com/" in url:
        return _OPENAI_DEFAULT
    if problem := address_problem(url):
        raise mistake("OPENAI_BASE_URL", problem)
    headers = {"Authorization": f"Bearer {variables.get('OPENAI_API_KEY', 'none').strip()}"}
    try:
        async with (
            http_session(
                Network.of(variables), timeout=aiohttp.ClientTimeout(total=10), raise_for_status=True
            ) as session,
            session.get(f"{url}/models", headers=headers, allow_redirects=False) as response,
        ):
            return str((await response.json(content_type=None))["data"][0]["id"])
    except aiohttp.ClientResponseError as error:
        problem = f"answered {error.status} when asked for its models; check it and OPENAI_API_KEY"
    except (aiohttp.ClientError, TimeoutError):
        problem = "cannot be reached; check that its server is running"
    except (LookupError, TypeError, ValueError):
        problem = "lists no model; check that it ends in /v1"
    raise mistake("OPENAI_BASE_URL", f"{problem}, or name the model with --model.")
