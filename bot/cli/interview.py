"""The questions that `nodbot init` asks at a terminal. Each answer is tried before the next question."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bot.checking.findings import Level
from bot.checking.probes import try_models
from bot.checking.telegram import identify
from bot.cli import terminal
from bot.cli.starter import COMPATIBLE, PROVIDERS, Answers, Provider
from bot.cli.terminal import show
from bot.config.secrets import remember_secrets
from bot.models.settings import ModelSettings
from bot.telegram.client import TOKEN, Client
from tools.mistakes import ConfigError, parse_table

_WAIT_SECONDS = 180


async def interview(known: Mapping[str, str], folder: Path) -> Answers:
    answers = Answers({}, {TOKEN: ""})
    show("1. The bot\nIn Telegram, open https://t.me/BotFather, send /newbot, and copy the token that it gives you.")
    if username := await _ask_token(known, answers):
        show("\n2. You")
        answers.admin = await _ask_admin(_variables(known, answers), username)
    show("\n3. The model")
    while not await _ask_model(known, answers, folder):
        pass
    show()
    return answers


def _variables(known: Mapping[str, str], answers: Answers) -> dict[str, str]:
    return {**known, **{name: value for name, value in answers.variables.items() if value}}


def _ask_secret(question: str) -> str:
    typed = terminal.ask(question, hidden=True)
    remember_secrets({"SECRET": typed})
    return typed


async def _ask_token(known: Mapping[str, str], answers: Answers) -> str | None:
    """Returns the bot's username, unless the token is left for later."""
    typed = ""
    while True:
        if token := typed or known.get(TOKEN):
            try:
                username = str((await identify({**known, TOKEN: token}))["username"])
            except ConfigError as error:
                show(str(error))
            else:
                answers.variables[TOKEN] = typed
                show(f"The token{'' if typed else ' that is already set'} belongs to @{username}.")
                return username
        if not (typed := _ask_secret("Token (hidden; Enter leaves it for later):")):
            return None


async def _ask_admin(environment: Mapping[str, str], username: str) -> int | None:
    while typed := terminal.ask("Your Telegram id (Enter finds it from a message of yours):"):
        if typed.isascii() and typed.isdigit() and 0 < int(typed[:20]) < 2**53:
            return int(typed)
        show("An id is a number, not a username.")
    show(f"Open https://t.me/{username}, press Start, and ask it something. Waiting…")
    client = Client(environment)
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            return await _first_confirmed_sender(client)
    except TimeoutError:
        show("No message of yours came. The running bot will tell you your id.")
    except Exception as error:  # a webhook, another poller or the network: none is worth losing the answers for
        show(f"The bot's messages cannot be read ({error}). The running bot will tell you your id.")
    finally:
        await client.close()
    return None


async def _first_confirmed_sender(client: Client) -> int:
    declined: set[int] = set()
    while True:
        # With no offset nothing is acknowledged, so the bot still gets these messages when it starts.
        for update in await client.call("getUpdates", {"timeout": 10, "allowed_updates": ["message"]}):
            message = update.get("message") or {}
            sender = message.get("from")
            if sender and message["chat"]["type"] == "private" and sender["id"] not in declined:
                # Anyone can write to a bot, and this person becomes its admin.
                if terminal.agrees(f"A message came from {_name(sender)}. Is that you?"):
                    return int(sender["id"])
                declined.add(sender["id"])
        await asyncio.sleep(0.5)


def _name(sender: dict[str, Any]) -> str:
    username = f"@{sender['username']}, " if "username" in sender else ""
    return f"{sender.get('first_name', '')} ({username}id {sender['id']})"


def _ask_provider() -> Provider:
    choices = {str(number): provider for number, provider in enumerate(PROVIDERS, 1)}
    show("\n".join(f"  {number}) {provider.title}" for number, provider in choices.items()))
    while (choice := terminal.ask("Provider [1]:") or "1") not in choices:
        show(f"Type a number from 1 to {len(choices)}.")
    return choices[choice]


async def _ask_model(known: Mapping[str, str], answers: Answers, folder: Path) -> bool:
    """Returns False if these questions must be asked again."""
    provider = _ask_provider()
    answers.model, answers.variables = provider.model, {TOKEN: answers.variables[TOKEN]}
    if not (variable := provider.key_variable):
        return True
    if provider is COMPATIBLE:
        url = terminal.ask("Its base URL, such as http://localhost:11434/v1:")
        answers.model = {"name": terminal.ask("The model's name:"), "base_url": url}
        if not url:
            return False
    try:
        settings = parse_table(ModelSettings, answers.model)
    except ConfigError as error:
        show(str(error))
        return False
    if provider is COMPATIBLE:  # under a name of its own, so that a key for OpenAI is never sent to another server
        key = _ask_secret("API key (hidden; Enter if it needs none):")
        answers.model["api_key"] = f"${{{variable}}}" if key else ""
        answers.variables |= {variable: key} if key else {}
        settings = settings.model_copy(update={"api_key": key})
    else:
        otherwise = f"uses {variable}, which is set" if variable in known else "leaves it for later"
        answers.variables[variable] = _ask_secret(f"API key (hidden; Enter {otherwise}):")
        if variable not in _variables(known, answers):
            return True
    (finding, *_) = await try_models(settings, _variables(known, answers), folder)
    show(f"The {finding.text}" if finding.level is Level.OK else finding.text)
    return finding.level is Level.OK or terminal.agrees("Keep these settings anyway?")
