"""Tools for a few operations of an OpenAPI spec."""

import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urljoin, urlsplit

from bot.adding import meanings
from bot.adding.draft import Draft, free, slug
from bot.adding.questions import CannotAdd
from bot.adding.services import STAFF_ONLY, address, card, own_name, source_name
from bot.adding.tables import Table, WithVariables, plain
from bot.config.variables import expanded
from tools.contract import Tool
from tools.kinds.openapi import Api, Settings
from tools.kinds.openapi.spec import Operation, Spec
from tools.mistakes import ConfigError, parse_table
from tools.schemas import Unusable

_MOST_READS, _MOST_WRITES, _MOST_ALIKE, _MOST_TRIED = 8, 3, 3, 40
_MOST_FIELDS = 12
_FIELDS = "Only these, and those that the spec requires, are offered. Add any other that you need."
_WANTED = meanings.Words("refund cancel* status")


def add_file(draft: Draft, path: Path) -> None:
    _add(draft, path, draft.place(path), "")


def add_downloaded(draft: Draft, url: str, content: bytes) -> None:
    """It is saved beside the config, so that the tools change only when the operator says so."""
    suffix = ".json" if content.lstrip().startswith(b"{") else ".yaml"
    with TemporaryDirectory() as folder:
        (path := Path(folder, f"spec{suffix}")).write_bytes(content)
        stem = f"{source_name(draft, str((_spec(path).root.get('info') or {}).get('title')))}_openapi"

        def is_another(name: str) -> bool:
            return (other := draft.folder / f"{name}{suffix}").exists() and other.read_bytes() != content

        saved = draft.folder / f"{free(stem, is_another)}{suffix}"
        _add(draft, path, saved.name, url)
    if not saved.exists():
        draft.files[saved] = content


def _spec(path: Path) -> Spec:
    try:
        return Spec(path)
    except Unusable as problem:
        raise CannotAdd(f"The spec {problem}.") from None


def _add(draft: Draft, path: Path, place: str, origin: str) -> None:
    try:
        _Api(draft, _spec(path), place, origin).add()
    except Unusable as problem:
        raise CannotAdd(f"The spec {problem}.") from None
    except (AttributeError, LookupError, TypeError) as error:
        raise CannotAdd(f"The spec is not well-formed OpenAPI ({error!r}); run it through a validator.") from None


def _reads(operation: Operation) -> bool:
    """Some APIs change things with a GET."""
    last = operation.path.rstrip("/").rpartition("/")[2]
    verbs = [*meanings.words_of(operation.id)[:1], *([] if "{" in last else meanings.words_of(last)[-1:])]
    acts = any(verb in meanings.CHANGE and not verb.endswith("s") for verb in verbs)
    is_a_noun = bool(verbs) and verbs[0] in meanings.LOOKING
    return operation.method == "GET" and (is_a_noun or not acts)


def _removes_or_looks(operation: Operation) -> bool:
    """Some APIs search with a POST, which only the operator can vouch for."""
    return operation.id in meanings.REMOVAL or " ".join(meanings.words_of(operation.id)[:1]) in meanings.LOOKING


def _segments(operation: Operation) -> list[str]:
    return [
        one
        for one in re.sub(r"\.json$", "", operation.path).split("/")
        if one and not re.fullmatch(r"v?[\d.-]+|api|rest", one, re.IGNORECASE)
    ]


def _subject(operation: Operation) -> str:
    return next((one for one in reversed(_segments(operation)) if "{" not in one), "")


def _rank(operation: Operation) -> float:
    segments = _segments(operation)
    is_plumbing = any(one in meanings.PLUMBING or one in meanings.SECRET for one in segments if "{" not in one)
    worth = meanings.importance(_subject(operation)) + max(map(meanings.importance, segments), default=0)
    return 100 * (is_plumbing or bool(operation.fields.get("deprecated"))) + 2 * len(segments) - worth


class _Api:
    def __init__(self, draft: Draft, spec: Spec, place: str, origin: str) -> None:
        self._draft, self._spec = draft, spec
        self._operations = {one.id: one for one in sorted(spec.operations(), key=_rank)}
        sources = draft.existing("openapi")
        self._known = {
            own_name(tool): tool
            for name, source in sources.items()
            if draft.is_at(source["spec"], draft.context.path(place))
            for tool in draft.config.toolbox.sources[f"openapi.{name}"].tools.values()
        }
        self._name = draft.free_name("openapi", source_name(draft, str((spec.root.get("info") or {}).get("title"))))
        self._settings: dict[str, Any] = {"spec": place}
        self._origin, self._given_key = origin, draft.wishes.key
        self._built: dict[str, tuple[Tool, dict[str, Any]] | str] = {}  # with its own settings; or why not

    def add(self) -> None:
        draft = self._draft
        if self._known and not draft.wishes.only:
            draft.notes.append("To add more of its operations, run the same command with --only and their names.")
            return
        self._settings |= self._earlier_connection() or self._address() | self._security()
        chosen = draft.choose("operations", list(self._operations), [] if draft.wishes.only else self._usual())
        previews = {one: preview for one in chosen if (preview := self._preview(one))}
        chosen = [one for one in dict.fromkeys([*previews.values(), *chosen]) if one not in self._known]
        for one in chosen:
            if isinstance(reason := self._build(one), str):
                raise CannotAdd(f"{one} cannot be a tool: {reason}")
        if not chosen:
            if self._known:
                return
            raise CannotAdd("No operation was chosen. Name some with --only.")
        chosen.sort(key=lambda one: not self._is_read(one))
        comment = "An API, for staff. Only the operations in include are offered."
        draft.tables.append(Table(("openapi", self._name), self._settings | {"include": chosen}, comment))
        writers = {} if all(map(self._is_read, chosen)) else draft.writers
        for one in chosen:
            tool, own = self._tool(one)
            if not self._is_read(one):
                reader = self._known.get(previews[one]) or self._tool(previews[one])[0] if one in previews else None
                own = own | writers | {"preview": reader and reader.name, "card": card(tool, reader)}
            operation = self._operations[one]
            if "__" in one or one.endswith(f"_{operation.method.lower()}"):  # FastAPI's ids repeat the path
                own = {"title": plain(str(operation.fields.get("summary", "")))[:60].capitalize() or None} | own
            comment = f"{operation.method} {operation.path}{'' if self._is_read(one) else ', after a tap on a card'}"
            draft.tables.append(Table(("openapi", self._name, "tools", one), own, comment, {"fields": _FIELDS}))
        if draft.wishes.customers:
            draft.notes.append(STAFF_ONLY)

    def _is_read(self, name: str) -> bool:
        return name in self._draft.wishes.reads or _reads(self._operations[name])

    def _usual(self) -> list[str]:
        ranked = [one for one in self._operations.values() if _rank(one) < 50]
        reads: list[str] = []
        alike = Counter[str]()
        candidates = [one for one in ranked if self._is_read(one.id)]
        for one in candidates[:_MOST_TRIED]:
            has_room = alike[_subject(one)] < _MOST_ALIKE or len(candidates) <= _MOST_READS
            if len(reads) < _MOST_READS and has_room and self._works(one.id):
                reads.append(one.id)
                alike[_subject(one)] += 1
        if self._draft.wishes.read_only:
            return reads
        others = [one for one in ranked if not self._is_read(one.id) and one.method not in ("DELETE", "HEAD")]
        others.sort(key=lambda one: (f"{one.id} {one.path}" not in _WANTED, _rank(one), one.method == "PUT"))
        by_path = {one.path: one.id for one in reversed(others) if not _removes_or_looks(one)}
        writes = [one.id for one in others if by_path.get(one.path) == one.id]
        writes = [one for one in writes if not reads or self._reader_of(one) in reads][:_MOST_TRIED]
        usable = (one for one in writes if self._works(one) and (not reads or self._preview(one)))
        chosen = reads + [one for _, one in zip(range(_MOST_WRITES), usable, strict=False)]
        if not chosen and (problems := [one for one in self._built.values() if isinstance(one, str)]):
            raise CannotAdd(f"None of its operations can be a tool: {problems[0]}")
        return chosen

    def _reader_of(self, name: str) -> str | None:
        """The GET of the record that a write is about: its own path, or the nearest above it."""
        path = f"{self._operations[name].path}/"
        readers = [one for one in self._record_readers if path.startswith(f"{one.path.rstrip('/')}/")]
        return max(readers, key=lambda one: len(one.path)).id if readers else None

    @cached_property
    def _record_readers(self) -> list[Operation]:
        return [one for one in self._operations.values() if re.search(r"\}(\.json|/)?$", one.path) and _reads(one)]

    def _preview(self, name: str) -> str | None:
        if (
            self._is_read(name)
            or not (reader := self._reader_of(name))
            or not (self._works(reader) and self._works(name))
        ):
            return None
        fits = {*self._tool(reader)[0].schema["required"]} <= self._tool(name)[0].schema["properties"].keys()
        return reader if fits else None

    def _works(self, name: str) -> bool:
        return not isinstance(self._build(name), str)

    def _tool(self, name: str) -> tuple[Tool, dict[str, Any]]:
        built = self._build(name)
        assert not isinstance(built, str)
        return built

    def _build(self, name: str) -> tuple[Tool, dict[str, Any]] | str:
        if name not in self._built:
            own: dict[str, Any] = {"effect": "read" if self._is_read(name) else "write"}
            try:
                try:
                    properties = (tool := self._try(name, own)).schema["properties"]
                    simple = [key for key, one in properties.items() if not {"properties", "items"} & {*one}]
                    if len(properties) > _MOST_FIELDS and self._operations[name].method in ("POST", "PATCH"):
                        simple.sort(
                            key=lambda key: (
                                not (
                                    key in meanings.STATUS
                                    or key in meanings.PRICE
                                    or key in meanings.STOCK
                                    or "amount" in key
                                )
                            )
                        )
                        tool = self._try(name, own := own | {"fields": simple[:_MOST_FIELDS]})
                except ConfigError:  # perhaps too large, and what it requires is not
                    if self._operations[name].method == "PUT":  # which may erase the fields that it leaves out
                        raise
                    tool = self._try(name, own := own | {"fields": []})
                self._built[name] = tool, own
            except ConfigError as error:
                self._built[name] = str(error)
        return self._built[name]

    def _try(self, name: str, own: dict[str, Any]) -> Tool:
        draft = self._draft
        while True:
            raw = expanded(self._settings, {**draft.config.environment, **draft.variables}, [])
            settings = parse_table(Settings, raw | {"include": [name], "tools": {name: own}})
            try:
                return next(iter(Api(self._name, settings, self._spec, draft.context).tools.values()))
            except ConfigError as error:
                # Some specs list a key among an operation's parameters.
                lacking = re.search(r"; set (headers|query|security)\.(.+?) = ", str(error))
                if not lacking or lacking[2] in (keys := self._settings.setdefault(lacking[1], {})):
                    raise
                keys[lacking[2]] = self._key(f"{self._name}_{slug(lacking[2])}", f"the API's {lacking[2]}")

    def _key(self, variable: str, what: str) -> WithVariables:
        """The first key is the one of the command line."""
        draft, given, self._given_key = self._draft, self._given_key, ""
        question = f"What is {what}? It is hidden; Enter leaves it for later:"
        return draft.needed(variable, given or draft.questions.text(question, hidden=True), what)

    def _earlier_connection(self) -> dict[str, Any]:
        """More operations of one spec go to the same address, with the same key."""
        if not self._known or self._draft.wishes.url or self._draft.wishes.key:
            return {}
        name = next(iter(self._known.values())).key.split(".")[1]
        written = self._draft.written["openapi"][name]
        return {
            key: _as_written(written[key])
            for key in ("spec", "url", "connection", "headers", "query", "auth", "security")
            if key in written
        }

    def _address(self) -> dict[str, Any]:
        draft = self._draft
        holders = [self._spec.root, *(one.path_item for one in self._operations.values())]
        server: dict[str, Any] = next((one["servers"][0] for one in holders if one.get("servers")), {})
        url = str(server.get("url", "/"))
        for name, variable in (server.get("variables") or {}).items():
            url = url.replace(f"{{{name}}}", str(variable["default"]))
        url = urljoin(self._origin, url).rstrip("/")
        usual = url if urlsplit(url).scheme in ("http", "https") and "{" not in url else ""
        if chosen := draft.wishes.url or draft.questions.text("What is the API's address?", usual):
            where = address(draft, self._name, chosen)
            if not draft.wishes.url:
                draft.notes.append(f"Its tools call {where}. For another address, change url in the config.")
            return {"url": where}
        return {"url": draft.needed(f"{self._name}_url", "", "the API's address")}

    @property
    def _has_key_parameter(self) -> bool:
        given = (
            self._spec.follow(one) for each in self._operations.values() for one in each.fields.get("parameters") or ()
        )
        return any(
            one.get("required")
            and re.search(r"api.?key|token$", str(one.get("name")), re.IGNORECASE)
            and one.get("in") != "path"
            for one in given
        )

    def _security(self) -> dict[str, Any]:
        draft, root = self._draft, self._spec.root
        declared = (root.get("components") or {}).get("securitySchemes") or {}
        schemes = {name: self._spec.follow(one) for name, one in declared.items()}
        ways = Counter(
            tuple(way)
            for one in self._operations.values()
            for way in one.fields.get("security", root.get("security")) or ()
            if way
            and all(name in schemes and schemes[name].get("scheme") not in ("digest", "negotiate") for name in way)
        )
        # A key that lasts is easier to get than a token from OAuth.
        way = max(
            ways,
            key=lambda way: (
                ways[way],
                schemes[way[0]].get("type") != "oauth2",
                schemes[way[0]].get("scheme") != "basic",
            ),
            default=tuple(schemes)[:1],
        )
        way = way[:1] if all(schemes[name].get("type") == "oauth2" for name in way) else way
        question = "The API's token, if it needs one. It is hidden:"
        if (
            not way
            and not self._has_key_parameter
            and (given := draft.wishes.key or draft.questions.text(question, hidden=True))
        ):
            token = draft.secret(f"{self._name}_key", given)
            return {"headers": {"Authorization": WithVariables(f"Bearer {token}")}}
        keys = {}
        for name in way:
            is_basic = str(schemes[name].get("scheme")).lower() == "basic"
            what = f"the API's {'user:password' if is_basic else 'key or token'} ({name})"
            keys[name] = self._key(f"{self._name}_{f'{slug(name)}_' if way[1:] else ''}key", what)
        return {"security": keys}


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_written(one) for name, one in value.items()}
    return WithVariables(value) if isinstance(value, str) else value
