"""Tools for the tables of a SQLite, PostgreSQL or MariaDB database."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, inspect, types
from sqlalchemy.exc import SAWarning, SQLAlchemyError

from bot.adding import meanings
from bot.adding.draft import Draft, slug
from bot.adding.questions import CannotAdd
from bot.adding.records import Field, Owner, Records, changes, for_customers, limits, new_values
from bot.adding.tables import Table, plain
from tools.kinds.sql.dialects import Dialect, MySQL, PostgreSQL, SQLite, dialect_of
from tools.masking import masked
from tools.mistakes import ConfigError
from tools.settings import EVERYONE

_MOST_TABLES = 6
_MOST_COLUMNS = 30
_MOST_SEARCHED = 8
_ROWS = 20
_INDEX_PARTS = ("config", "content", "data", "docsize", "idx")


@dataclass
class _Found:
    sql_name: str
    records: Records
    references: dict[str, tuple[str, str]]  # column: the table and column that it points at
    fixed: list[str]


class _Catalogue:
    """Reads a table's columns only when it is asked for, since there may be hundreds."""

    def __init__(self, connection: Connection, dialect: Dialect) -> None:
        self._connection, self._inspector, self.dialect = connection, inspect(connection), dialect
        self.places = self._places(None)
        self.usual = list(self.places)
        if isinstance(dialect, PostgreSQL):
            for schema in self._inspector.get_schema_names():
                if schema not in ("information_schema", self._inspector.default_schema_name):
                    self.places |= self._places(schema)

    def _places(self, schema: str | None) -> dict[str, tuple[str | None, str]]:
        names = [*self._inspector.get_table_names(schema), *self._inspector.get_view_names(schema)]
        # SQLite keeps a full-text index in tables beside it.
        parts = {f"{name[:-8]}_{part}" for name in names if name.endswith("_docsize") for part in _INDEX_PARTS}
        names = [name for name in names if name not in parts]
        return {f"{schema}.{name}" if schema else name: (schema, name) for name in names}

    def quoted(self, name: str) -> str:
        mark = "`" if isinstance(self.dialect, MySQL) else '"'
        return f"{mark}{name.replace(mark, mark * 2)}{mark}"

    def sql_name(self, title: str) -> str:
        return ".".join(self.quoted(one) for one in self.places[title] if one)

    def can_read(self, title: str) -> bool:
        try:
            sql = f"SELECT * FROM {self.sql_name(title)} LIMIT 0"
            self._connection.exec_driver_sql(sql.replace("%", self.dialect.percent), {}).close()
        except SQLAlchemyError:
            self._connection.rollback()
            return False
        return True

    def table(self, title: str) -> _Found:
        (schema, name), inspector = self.places[title], self._inspector
        columns = inspector.get_columns(name, schema)
        fields = {
            one["name"]: _field(one["name"], one["type"])
            for one in columns
            if one["name"] not in meanings.SECRET and not isinstance(one["type"], types._Binary)
        }
        unique = [one["column_names"] for one in inspector.get_unique_constraints(name, schema)]
        keys = [inspector.get_pk_constraint(name, schema)["constrained_columns"], *unique]
        key = next((key for key in keys if key and all(one in fields and fields[one].type for one in key)), [])
        references = {
            one["constrained_columns"][0]: (
                ".".join(filter(None, [one["referred_schema"], one["referred_table"]])),
                one["referred_columns"][0],
            )
            for one in inspector.get_foreign_keys(name, schema)
            if len(one["referred_columns"]) == 1
        }
        kept = (
            sorted(fields, key=lambda one: one not in key)[:_MOST_COLUMNS]
            if len(fields) > 2 * _MOST_COLUMNS
            else fields
        )
        records = Records(plain(title), [fields[one] for one in kept], [fields[one] for one in key])
        computed = [one["name"] for one in columns if one.get("computed")]
        return _Found(self.sql_name(title), records, references, [*references, *computed])


def _field(name: str, kind: Any) -> Field:
    if isinstance(kind, types.Integer):
        return Field(name, "integer", largest=999_999)
    is_untyped = isinstance(kind, types.NullType)  # as SQLite allows
    if isinstance(kind, types.Numeric | types.Float) or (is_untyped and name.lower() in ("price", "stock", "quantity")):
        return Field(name, "number", largest=999_999)
    is_text = is_untyped or isinstance(kind, types.String | types.Uuid | types.Date)
    return Field(name, "string" if is_text else "", choices=getattr(kind, "enums", ()))


def add(draft: Draft, location: str) -> None:
    if "://" not in location or location.startswith("sqlite"):
        path = Path(re.sub(r"^sqlite[^:]*:///?", "", location)).expanduser()
        if not path.is_file():
            raise CannotAdd(f"There is no file at {path}.")
        location = draft.place(path)
    try:
        dialect = dialect_of(location, draft.context, "That")
    except ConfigError as error:
        raise CannotAdd(str(error)) from None
    if _is_same(draft, str(draft.config.database), dialect) and isinstance(dialect, SQLite):
        raise CannotAdd("That is the bot's own database, which holds everyone's conversations.")
    engine = dialect.engine(read_only=True, seconds=10)
    try:
        with engine.connect() as connection, warnings.catch_warnings(action="ignore", category=SAWarning):
            _add_tables(draft, _Catalogue(connection, dialect), location)
    except SQLAlchemyError as error:
        cause = masked(str(getattr(error, "orig", None) or error).partition("\n")[0], [dialect.url.password])
        raise CannotAdd(f"The database cannot be read: {cause}") from None
    finally:
        engine.dispose()


def _is_same(draft: Draft, location: object, dialect: Dialect) -> bool:
    if isinstance(dialect, SQLite):
        return draft.is_at(str(location).removeprefix("sqlite:///"), Path(dialect.url.database or ""))
    try:
        return dialect_of(str(location), draft.context, "").url == dialect.url
    except ConfigError:
        return False


def _add_tables(draft: Draft, catalogue: _Catalogue, location: str) -> None:
    ranked = sorted(catalogue.places, key=lambda one: (one not in catalogue.usual, -meanings.importance(one)))
    usual: list[str] = []
    for title in (one for one in ranked if one in catalogue.usual or not catalogue.usual):
        is_wanted = title not in meanings.SECRET and (title not in meanings.PLUMBING or not usual)
        if is_wanted and len(usual) < _MOST_TABLES and catalogue.can_read(title):
            usual.append(title)
    if not (usual or draft.wishes.only):
        raise CannotAdd("The database has no table that this user may read.")
    dialect = catalogue.dialect
    names = [
        name for name, one in draft.existing("connections").items() if _is_same(draft, one.get("database"), dialect)
    ]
    known = [
        one
        for one in draft.tools_of_kind("sql")
        if one.get("connection") in names or _is_same(draft, one.get("database"), dialect)
    ]
    stem = slug(draft.wishes.name or Path(dialect.url.database or "").stem, "shop")
    connection = names[0] if names else draft.free_name("connections", stem)
    titles = draft.choose("tables", ranked, usual)
    if titles[1:]:  # one no then spares a question for each table
        draft.is_for_staff = not draft.opens("May customers see any of it, such as products or their own orders?")
    for title in titles:
        table = catalogue.table(title)
        if not table.records.fields:
            draft.notes.append(f"Left out {title}, which holds only passwords, keys or binary data.")
            continue
        name = re.escape(catalogue.places[title][1])
        target = re.compile(rf"""\b(FROM|UPDATE|INTO)\s+(\S+\.)?["`]?{name}["`]?(?![\w"`])""", re.IGNORECASE)
        its = [one for one in known if target.match(_from_first_table(one["sql"]).replace('""', '"'))]
        _Tools(draft, catalogue, table, connection).add(its)
    if draft.tables and not names:
        value = location if isinstance(dialect, SQLite) else draft.secret(f"{stem}_database", location)
        draft.tables.insert(
            0, Table(("connections", connection), {"database": value}, "The database of the next tools.")
        )


def _from_first_table(sql: Any) -> str:
    first = sql[0] if isinstance(sql, list) else sql
    text = str(first["sql"] if isinstance(first, dict) else first)
    return text[found.start() :] if (found := re.search(r"(?<!\S)(FROM|UPDATE|INTO)\s", text, re.IGNORECASE)) else ""


class _Tools:
    """Those of one table."""

    def __init__(self, draft: Draft, catalogue: _Catalogue, table: _Found, connection: str) -> None:
        self._draft, self._catalogue, self._table, self._records = draft, catalogue, table, table.records
        self._quoted, self._title = catalogue.quoted, table.records.title
        self._name = slug(f"{draft.wishes.name} {self._title}", "table")
        self._source = {"kind": "sql", "connection": connection}
        keys = self._records.parameter_names(self._records.key)
        self._by_key = " AND ".join(f"{self._quoted(one.name)} = :{name}" for name, one in keys.items())

    def add(self, known: list[dict[str, Any]]) -> None:
        is_open = [EVERYONE in one.get("roles", ()) for one in known]
        if all(is_open):
            description = f"Search the table {self._title}: {self._records.outline}."
            comment = f"Staff search {self._title}. The description tells the model when to look here."
            self._draft.add_tool(f"find_{self._name}", comment, self._search(description, self._records.names))
            if self._records.key:
                self._add_get()
        if all(one.get("effect") == "read" for one in known):
            self._add_write()
        if not any(is_open):
            self._add_for_customers()

    def _select(self, columns: list[str]) -> str:
        return f"SELECT {', '.join(map(self._quoted, columns))}\nFROM {self._table.sql_name}"

    def _search(self, description: str, columns: list[str], scope: str = "") -> dict[str, Any]:
        fields = [one for one in self._records.fields if one.name in columns]
        ids = [
            one
            for one in fields
            if one in self._records.key or one.name in self._table.references or one.name in meanings.KEY
        ]
        texts = sorted((one for one in fields if one.type == "string"), key=lambda one: one.name not in meanings.NAME)
        tests = [f"{self._as_text(one.name)} = :query" for one in ids[:_MOST_SEARCHED] if one.type != "string"]
        tests += [self._contains(one.name) for one in texts[:_MOST_SEARCHED] or fields[:_MOST_SEARCHED]]
        matches = "\n   OR ".join([":query = ''", *tests])
        newest = " DESC" if self._records.is_personal else ""
        order = ", ".join(self._quoted(one.name) + newest for one in self._records.key)
        lines = [self._select(columns), f"WHERE {scope}\n  AND ({matches})" if scope else f"WHERE {matches}"]
        query = {"type": "string", "maxLength": 200, "default": ""}
        return self._source | {
            "effect": "read",
            "description": description,
            "sql": "\n".join([*lines, f"ORDER BY {order} " * bool(order) + f"LIMIT {_ROWS + 1}"]),
            "parameters": {"query": query | {"description": "An id, or part of a name or text. Empty lists rows."}},
            "max_rows": _ROWS,
        }

    def _as_text(self, column: str) -> str:
        if isinstance(self._catalogue.dialect, MySQL):
            return f"CONCAT({self._quoted(column)})"  # CAST would bring a collation of its own
        return f"CAST({self._quoted(column)} AS TEXT)"

    def _contains(self, column: str) -> str:
        if isinstance(self._catalogue.dialect, MySQL):
            return f"{self._quoted(column)} LIKE CONCAT('%', :query, '%')"
        if isinstance(self._catalogue.dialect, PostgreSQL):
            return f"{self._as_text(column)} ILIKE '%' || :query || '%'"
        return f"instr(casefold({self._quoted(column)}), casefold(:query))"

    def _add_get(self) -> str:
        records = self._records
        keys = " and ".join(plain(one.name) for one in records.key)
        settings = {
            "effect": "read",
            "description": f"Read one row of {self._title}, given its exact {keys}.",
            "sql": f"{self._select(records.names)}\nWHERE {self._by_key}",
            "one": True,
            "parameters": records.key_parameters(),
        }
        return self._draft.add_tool(f"get_{self._name}_row", "Staff read one row.", self._source | settings)

    def _add_write(self) -> None:
        draft, records, quoted = self._draft, self._records, self._quoted
        if not (changed := changes(draft, records, fixed=self._table.fixed)):
            return
        form = "{column} = COALESCE(:{name}, {column})" if len(changed) > 1 else "{column} = :{name}"
        assignments = ", ".join(form.format(column=quoted(one.name), name=name) for name, one in changed.items())
        any_given = " || ".join(f"args.{name} != null" for name in changed)
        getter = [
            one.path[1]
            for one in draft.tables
            if one.settings.get("one") and self._table.sql_name + "\n" in one.settings["sql"]
        ]
        settings = {
            "description": f"Change {', '.join(plain(one.name) for one in changed.values())} in {self._title}.",
            **draft.writers,
            "sql": f"UPDATE {self._table.sql_name}\nSET {assignments}\nWHERE {self._by_key}",
            "parameters": records.key_parameters() | new_values(changed),
            "preview": getter[0] if getter else self._add_get(),
            "require": [{"that": any_given, "else": "Say what to change."}] if len(changed) > 1 else None,
            "card": records.card(),
        }
        comment = "Changes one row, after a tap on a card that shows it."
        draft.add_tool(f"update_{self._name}", comment, self._source | settings, parameters=limits(changed))

    def _add_for_customers(self) -> None:
        owner, scope = self._scope(self._table, depth=2)
        if not (columns := for_customers(self._draft, self._records, owner)):
            return
        if owner:
            settings = self._search(f"List this person's own rows of {self._title}.", columns, scope)
            settings |= {"roles": [EVERYONE], "bind": {"customer": owner.identity}}
            self._draft.add_tool(f"my_{self._name}", "Each customer sees only their own rows.", settings)
        else:
            settings = self._search(f"Browse what customers may know of {self._title}.", columns, self._published())
            settings |= {"roles": [EVERYONE], "unscoped": True}
            self._draft.add_tool(f"browse_{self._name}", "Anyone may see these columns.", settings)

    def _published(self) -> str:
        """The condition that keeps drafts and deleted rows out of a catalogue."""
        tests = []
        for name in self._records.names:
            text = f"LOWER(COALESCE({self._as_text(name)}, ''))"
            if name in meanings.WITHDRAWN:
                tests.append(f"{text} IN {('', *meanings.NO)}")
            elif name in meanings.PUBLISHED:
                tests.append(f"{text} NOT IN {('', *meanings.NO)}")
            elif name in meanings.STATUS:
                tests.append(f"{text} NOT IN {meanings.UNPUBLISHED}")
        return "\n  AND ".join(tests)

    def _scope(self, table: _Found, depth: int) -> tuple[Owner | None, str]:
        """The condition for a customer's own rows. An order may name its owner only through its customer."""
        if owner := table.records.owner:
            return owner, self._is_theirs(owner)
        for column, (title, target) in table.references.items() if depth else ():
            is_theirs = (
                title in meanings.PERSON or title in meanings.DEAL
            ) and table.records.title not in meanings.INTERNAL
            is_theirs &= (column in meanings.PERSON or column in meanings.DEAL) and column not in meanings.INTERNAL
            if is_theirs and title in self._catalogue.places:
                other = self._catalogue.table(title)
                owner, inner = self._scope(other, depth - 1)
                if owner:
                    ids = f"SELECT {self._quoted(target)} FROM {other.sql_name} WHERE {inner}"
                    return owner, f"{self._quoted(column)} IN ({ids})"
        return None, ""

    def _is_theirs(self, owner: Owner) -> str:
        column = self._as_text(owner.column)
        if owner.identity == "user.telegram_id":
            return f"{self._quoted(owner.column)} = :customer"
        if owner.identity == "user.email":
            exactly = "BINARY " if isinstance(self._catalogue.dialect, MySQL) else ""  # or é would match e
            return f"{exactly}LOWER({column}) = :customer"
        for mark in "+ -()":
            column = f"REPLACE({column}, '{mark}', '')"
        return f"{column} = REPLACE(:customer, '+', '')"
