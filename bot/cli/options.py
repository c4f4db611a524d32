"""Every command, and what it takes."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from bot.logs import LEVELS
from storage.outcomes import stored_outcome

_Adder = Callable[[str, str, str], ArgumentParser]  # name, module:function, summary
_WHEN = "a date, a date and time, or a time ago such as 24h or 7d"


def parser() -> ArgumentParser:
    root = ArgumentParser(prog="nodbot", description="A Telegram assistant for a business.")
    root.add_argument("--version", action="version", version=f"nodbot {version('nodbot')}")
    _add_common(root, Path("nodbot.toml"), None)
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, summary: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        _add_common(sub, SUPPRESS, SUPPRESS)  # accepted on either side of the command's name
        sub.set_defaults(function=function)
        return sub

    for add in (_add_starting, _add_tools, _add_records, _add_upkeep):
        add(command)
    return root


def _add_common(parser: ArgumentParser, config: object, level: str | None) -> None:
    parser.add_argument("--config", type=Path, default=config, metavar="FILE", help="default: ./nodbot.toml")
    parser.add_argument("--log-level", choices=LEVELS, default=level, help="default: NODBOT_LOG_LEVEL, or info")


def _add_starting(command: _Adder) -> None:
    command("init", "init:init", "write a starting config and .env")
    _add_adding(command("add", "add:add", "write tools for a spreadsheet, a folder, a database, an API or a server"))
    check = command("check", "check:check", "report every mistake in the config, and try what it names")
    reach = check.add_mutually_exclusive_group()
    reach.add_argument("--offline", action="store_true", help="use no network and start no server")
    reach.add_argument("--live", action="store_true", help="go through a test in an admin's chat, and on the model")
    check.add_argument("--admin", type=_positive, metavar="ID", help="with --live: whose chat; default: the first's")
    check.add_argument(
        "--wait", type=_positive, metavar="SECONDS", help="with --live: for each thing the admin does; default: 120"
    )
    command("run", "run:run", "run the bot")
    demo = command("demo", "playground:demo", "chat with a sample shop in the browser")
    _add_model_choice(demo)
    demo.add_argument("--scripted", action="store_true", help="use a scripted stand-in, and download no model")
    trial = command("try", "playground:try_config", "chat with your own config in the browser, touching nothing live")
    trial.add_argument("--live-writes", action="store_true", help="really run confirmed writes")
    for sub in (demo, trial):
        sub.add_argument("--port", type=int, default=0, help="default: a free one")


def _add_adding(sub: ArgumentParser) -> None:
    what = "a file, a folder, a URL, an MCP server's command in quotes, or a recipe such as woocommerce"
    sub.add_argument("source", metavar="SOURCE", nargs="+", help=what)
    sub.add_argument("-y", "--yes", action="store_true", help="ask nothing, and take the defaults")
    sub.add_argument("--customers", action="store_true", help="let anyone see the catalogue, and their own rows")
    sub.add_argument("--read-only", action="store_true", help="add no tool that changes anything")
    for option, text in (
        ("--only", "the sheets, tables, operations or tools to add"),
        ("--reads", "the operations or tools that change nothing, though the source does not say so"),
    ):
        sub.add_argument(option, type=_names, action="extend", default=[], metavar="A,B", help=text)
    sub.add_argument("--name", default="", help="what to call it in the names of its tools")
    sub.add_argument("--url", default="", help="an API's address; default: the one in its spec")
    sub.add_argument("--key", default="", help="an API's or a server's key, which is kept in .env")
    sub.add_argument("--encoding", default="", help="a CSV's, if the file leaves it in doubt")


def _add_model_choice(sub: ArgumentParser) -> None:
    sub.add_argument("--model", help="the model's name, when a key or a base URL is set")
    sub.add_argument("--local", action="store_true", help="download a model of 2.5 GB and run it on this machine")


def _add_tools(command: _Adder) -> None:
    tools = command("tools", "tools:tools", "list the tools that the model is offered")
    tools.add_argument("--json", action="store_true", help="print their definitions")
    call = command("call", "call:call", "run one tool and print its result; a write asks first")
    call.add_argument("tool", metavar="TOOL")
    call.add_argument("arguments", metavar="JSON", nargs="?", default="{}", help='such as \'{"order_id": "A1"}\'')
    for sub in (tools, call):
        sub.add_argument("--as", dest="user", type=_positive, metavar="USER", help="a Telegram id")

    send = command("send", "send:send", "tell the bot of an event, as the shop's webhook would")
    send.add_argument("event", metavar="EVENT")
    body = send.add_mutually_exclusive_group()
    body.add_argument("body", metavar="JSON", nargs="?", default="{}", help="the event; - reads it from standard input")
    body.add_argument("--sample", action="store_true", help="send the sample that the config has for it")

    evaluate = command("eval", "evaluate:evaluate", "put test questions to the real model; no write is run")
    evaluate.add_argument("cases", type=Path, metavar="CASES", nargs="?", help="a TOML file of cases")
    evaluate.add_argument("--demo", action="store_true", help="use the sample shop, and by default its cases")
    _add_model_choice(evaluate)
    evaluate.add_argument("--threshold", type=_share, default=1.0, help="such as 0.9 or 90%%; default: all must pass")
    evaluate.add_argument("--repeat", type=_positive, default=1, metavar="N", help="run each case N times")
    evaluate.add_argument("--only", default="", metavar="TEXT", help="just the cases with this in their name")


def _add_records(command: _Adder) -> None:
    audit = command("audit", "audit:audit", "list calls, refusals and admins' acts, oldest first")
    audit.add_argument("--user", type=_whole, help="a Telegram id")
    audit.add_argument("--turn", type=_positive)
    audit.add_argument("--tool")
    audit.add_argument("--effect", choices=("read", "write", "local", "admin"))
    audit.add_argument("--outcome", type=stored_outcome, help="such as ok, refused, error, declined, done or unknown")
    audit.add_argument("--last", type=_positive, metavar="N", help="only the newest N")
    form = audit.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="one JSON object a line")
    form.add_argument("--csv", action="store_true")

    trace = command("trace", "trace:trace", "print one turn step by step")
    trace.add_argument("turn", type=_positive, metavar="TURN", nargs="?", help="default: the last")
    trace.add_argument("--user", type=_positive, help="this Telegram id's last turn")

    usage = command("usage", "usage:usage", "show requests, tokens and cost; by default, of the last 30 days")
    usage.add_argument("--top", type=_positive, default=20, metavar="N", help="users to list; default: 20")
    usage.add_argument("--json", action="store_true", help="with every user")
    for sub, since in ((audit, None), (usage, "30d")):
        sub.add_argument("--since", default=since, metavar="WHEN", help=_WHEN)
        sub.add_argument("--until", metavar="WHEN", help="likewise; a date includes that day")


def _add_upkeep(command: _Adder) -> None:
    link = command("link", "link:link", "make a single-use link that ties a chat to a shop account")
    link.add_argument("account", metavar="ACCOUNT")
    link.add_argument("--bot", metavar="USERNAME", help="the bot's username; default: ask Telegram")
    link.add_argument("--minutes", type=_positive, default=60, metavar="N", help="how long it works; default: 60")
    notice = command("notice", "notice:notice", "show what a notice would send now")
    notice.add_argument("name", metavar="NAME")
    notice.add_argument("--send", action="store_true", help="fire it now, without waiting for its time")
    backup = command("backup", "databases:backup", "copy the database to a file, even while the bot runs")
    backup.add_argument("file", type=Path, metavar="FILE")
    move = command("move-database", "databases:move", "copy the SQLite database into an empty PostgreSQL one")
    move.add_argument("url", metavar="URL", help="postgresql://user@host/database")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _whole(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError("must be a whole number")
    return int(text)


def _positive(text: str) -> int:
    if not (number := _whole(text)):
        raise ArgumentTypeError("must be 1 or more")
    return number


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ArgumentTypeError("must be from 0 to 1, or a percentage such as 90%")
    return share
