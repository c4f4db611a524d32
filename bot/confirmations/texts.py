"""The operator's texts on a card, filled from what is stored, in one reader's language and zone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, NamedTuple

from bot.config.load import Config
from bot.confirmations.labels import label
from bot.locales.words import Words, words_for
from storage.confirmation_records import Line, Outcome, Proposal
from tools.contract import Tool
from tools.errors import ToolError
from tools.formats import MONEY, Reader, shows_all
from tools.template import Placeholder, Sentence, Sentences
from tools.values import as_text, from_json, to_json
from tools.wording import in_language, languages_of


class Value(NamedTuple):
    name: str  # as the placeholder has it
    value: Any  # text if it has a format, and otherwise as stored
    argument: str  # the argument that it is, or is part of; otherwise empty
    format: str = ""


Piece = str | Value  # a str is the operator's words


class FilledLine(NamedTuple):
    label: str
    rows: list[list[Piece]]  # one, or one for each item
    is_list: bool
    covers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Filled:
    title: str
    sentence: list[Piece]
    lines: list[FilledLine]
    used: frozenset[str]  # arguments that need no line of their own
    in_money: dict[str, str]  # by argument: the format in which it is printed as an amount
    used_preview: frozenset[str]  # fields of the preview that the sentence prints
    labels: dict[str, str]
    confirm: str | None
    decline: str | None


def fill(proposal: Proposal, language: str, zone: tzinfo) -> Filled:
    reader = Reader(language, zone, proposal.currency)
    sentence = list(_pieces(proposal.sentences, proposal, reader, {}))
    lines = [_line(line, proposal, reader) for line in proposal.lines if line.items != []]
    pieces = [*sentence, *(piece for line in lines for row in line.rows for piece in row)]
    values = [piece for piece in pieces if isinstance(piece, Value)]
    formats: dict[str, set[str]] = {}
    for one in values:
        if one.name in (one.argument, f"args.{one.argument}"):
            formats.setdefault(one.argument, set()).add(one.format)
    printed = {name for name, forms in formats.items() if shows_all(proposal.arguments[name], forms)}
    paths = [piece.name.split(".") for piece in sentence if isinstance(piece, Value)]
    buttons = {name: in_language(text, language) for name, text in proposal.buttons.items()}
    return Filled(
        title=in_language(proposal.titles or proposal.title, language),
        sentence=sentence,
        lines=lines,
        used=frozenset(printed.union(*(line.covers for line in lines))),
        in_money={name: form for name, forms in formats.items() for form in MONEY if form in forms},
        used_preview=frozenset(path[1] for path in paths if len(path) == 2 and path[0] == "preview"),
        labels={name: in_language(text, language) for name, text in proposal.labels.items()},
        confirm=buttons.get("confirm"),
        decline=buttons.get("decline"),
    )


def _line(line: Line, proposal: Proposal, reader: Reader) -> FilledLine:
    scopes = [{}] if line.items is None else [{"item": item} for item in line.items]
    rows = [list(_pieces(line.text, proposal, reader, scope)) for scope in scopes]

    def has_a_row_for_each(given: Any) -> bool:
        return line.items is None or not isinstance(given, list) or len(given) <= len(rows)

    covers = tuple(name for name in line.covers if has_a_row_for_each(proposal.arguments.get(name)))
    return FilledLine(in_language(line.label, reader.language), rows, line.items is not None, covers)


def _pieces(texts: dict[str, str], proposal: Proposal, reader: Reader, scope: dict[str, Any]) -> Iterator[Piece]:
    values = proposal.shown | scope
    for piece in Sentence(in_language(texts, reader.language)).pieces:
        if isinstance(piece, str):
            yield piece
            continue
        name = piece.name if "args" in proposal.arguments else piece.name.removeprefix("args.")
        root = name.partition(".")[0]
        is_argument = root in proposal.arguments and (name != piece.name or root not in scope)
        yield Value(piece.name, piece.show(values, reader), root if is_argument else "", piece.format)


def receipt(tool: Tool, proposal: Proposal, results: Mapping[str, Any], config: Config) -> Outcome:
    """Of the results, only the values that the receipt names are kept."""
    if not (sentences := tool.settings.receipt):
        return Outcome()
    try:
        values = proposal.shown | dict(results)
        found = {name: Placeholder(name, "").find(values) for name in sentences.names}
        named = {name: _without_secrets(value, config) for name, value in found.items()}
        outcome = Outcome(
            texts={code: config.secrets.hide(one) for code, one in sentences.sources.items()}, named=named
        )
        return replace(outcome, text=outcome_text(outcome, proposal, next(iter(sentences.sources)), config.zone))
    except Exception:  # nothing may make a done write look failed
        return Outcome()


def _without_secrets(value: Any, config: Config) -> Any:
    hidden = config.secrets.hide(to_json(value))
    try:
        return from_json(hidden)
    except ValueError:  # the secret was a number
        return hidden


def refusal(error: ToolError) -> Outcome:
    texts = languages_of(error.message)
    as_templates = {code: _escaped(text) for code, text in texts.items() if len(texts) > 1}
    return Outcome(text=error.message, detail=error.detail, texts=as_templates)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def outcome_text(outcome: Outcome, proposal: Proposal, language: str, zone: tzinfo) -> str:
    """A receipt, a refusal or an approver's reason."""
    if not outcome.texts:
        return outcome.text
    values: dict[str, Any] = {}
    for name, value in sorted(outcome.named.items(), reverse=True):  # a whole record replaces its fields
        *steps, last = name.split(".")
        holder = values
        for step in steps:
            holder = holder.setdefault(step, {})
        holder[last] = value
    reader = Reader(language, zone, proposal.currency)
    return Sentences(outcome.texts).text(values, reader, lambda value: _on_one_line(value, words_for(language)))


def _on_one_line(value: Any, words: Words) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{label(name, {})}: {_on_one_line(one, words)}" for name, one in value.items())
    if isinstance(value, list):
        between = "; " if any(isinstance(one, dict | list) for one in value) else ", "
        return between.join(_on_one_line(one, words) for one in value)
    if isinstance(value, bool):
        return words("Yes") if value else words("No")
    return "—" if value is None else as_text(value)
