"""`nodbot call`: one call, through the gate."""

from argparse import Namespace
from collections.abc import Sequence

from bot.bootstrap import database_of
from bot.chat.outgoing import Album, File
from bot.chat.text import visible
from bot.cli.loading import config_without_key
from bot.cli.operator import OPERATOR, config_without_model, person_for
from bot.cli.terminal import CommandError, show, tell
from bot.config.secrets import hide
from bot.gate import pictures
from bot.gate.gate import Gate
from bot.gate.results import Result
from bot.gate.uploads import Uploads
from storage import audit, users
from storage.confirmation_records import TERMINAL, Proposal
from storage.database import Database
from storage.offers import Offered
from tools.errors import Refused, ToolError
from tools.settings import Effect
from tools.values import to_json

_FILES_UNSENT = "The result came with files, which only a chat receives. They were neither sent nor saved."


async def call(arguments: Namespace) -> int:
    config = config_without_model(config_without_key(arguments.config))
    async with database_of(config) as database:
        person = await person_for(config, database, arguments.user)
        try:
            await config.toolbox.start()  # before the gate is made, which takes its list of tools once
            gate = Gate(config, person, private=True, uploads=Uploads(database))
            result = await _through_gate(database, gate, arguments)
        except ToolError as error:
            detail = f" ({error.detail})" if error.detail else ""
            raise CommandError(error.message + detail) from None
        finally:
            await config.toolbox.close()
    show(result)
    return 0


async def _through_gate(database: Database, gate: Gate, arguments: Namespace) -> str:
    name = arguments.tool.encode(errors="replace").decode()
    given = arguments.arguments.encode(errors="backslashreplace").decode()
    try:
        verdict = await gate.submit(name, given)
        if isinstance(verdict, Result) and verdict.ok:
            _tell_unsent(verdict.files, gate.entries[-1].detail if verdict.pictures else "")
            _tell_offers(verdict.offered)
            return verdict.content
        if isinstance(verdict, Proposal):
            await _record(database, gate)  # audits the preview now, since the question may never be answered
            from bot.cli.call_write import TerminalWrite  # late, since it loads Telegram's library

            done = await TerminalWrite(database, gate, arguments.user).run(verdict)
            made = await pictures.of_write(gate.config, gate.person, gate.tools[name], verdict, done.outcome)
            _tell_unsent([*done.files, *made.albums], "; ".join(made.problems))
            _tell_offers(done.outcome.offered)
            tell(f"Done. {done.outcome.text}".strip())
            return done.outcome.result or ""
        if isinstance(verdict, Result | ToolError):
            raise _explained(gate, name)
        gate.note_refusal(name, given, refusal := Refused(f"{name} works only in a chat."))
        raise refusal
    finally:
        await _record(database, gate)


def _tell_unsent(unsent: Sequence[File | Album], problems: str) -> None:
    if any(isinstance(one, File) for one in unsent):
        tell(_FILES_UNSENT)
    for photo in (photo for one in unsent if isinstance(one, Album) for photo in one.photos):
        caption = f": {visible(' '.join(hide(photo.caption).split()))}" if photo.caption.strip() else ""
        kind = "chart" if photo.is_chart else "photo"
        tell(f"A chat would get a {kind} ({len(photo.content) // 1000 + 1} KB){caption}")
    if problems:
        tell(f"Left out: {problems}")


def _tell_offers(offered: Offered | None) -> None:
    for one in offered.choices if offered else ():
        target = one.url or (one.tool and f"{one.tool} {to_json(one.arguments)}")
        tell(f"A chat would get the button [{one.label}] {visible(target)}".strip())
    if offered and offered.left_out:
        tell(f"There is no room for {offered.left_out} more buttons.")


def _explained(gate: Gate, name: str) -> ToolError:
    """The operator is told more than the model would be."""
    toolbox = gate.config.toolbox
    tool, entry = toolbox.tools.get(name), gate.entries[-1]
    if not tool and (empty := [key for key, source in toolbox.sources.items() if not source.tools]):
        return Refused(f"{entry.result} {empty[0]} has listed no tools; `nodbot check` says why.")
    if tool and name not in gate.tools:
        if tool.effect is Effect.WRITE and gate.config.settings.bot.writes == "off":
            return Refused(f'{name} is a write, and the config says writes = "off".')
        if tool.settings.roles == []:
            return Refused(f"{name} has roles = [], so only the bot calls it; call a tool that relies on it.")
        return Refused(f"{name} is not offered to this user's roles.")
    if tool and tool.identities and gate.person.id == OPERATOR:
        return Refused(f"{entry.result} This tool asks who is calling; add --as and a Telegram id.", entry.detail)
    return ToolError(entry.result, entry.detail)


async def _record(database: Database, gate: Gate) -> None:
    async with database.transaction() as tx:
        for entry in gate.entries:
            entry.detail = f"{TERMINAL}: {entry.detail}" if entry.detail else TERMINAL
            await audit.record(tx, entry)
        if gate.lookup:
            await users.record_lookup(tx, gate.person.id, gate.lookup)
    gate.entries.clear()
