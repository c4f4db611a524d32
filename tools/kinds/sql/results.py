"""Makes each driver give values as the database's own client shows them, wherever JSON has no form of its own."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tools.child.plain import plain

Reader = Callable[[Any], Any]  # from the driver's value to a plain one

_MOST_IN_HEX = 256  # bytes: enough for any id or hash, and too few for a picture
_AS_PSQL_SHOWS = (
    *("interval", "inet", "cidr", "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"),
    *("int4multirange", "int8multirange", "nummultirange", "datemultirange", "tsmultirange", "tstzmultirange"),
)
_MOMENTS = ("date", "time", "timetz", "timestamp", "timestamptz")


def shown(value: Any, binary: Callable[[bytes], str], infinity: str) -> Any:
    match value:
        case bytes() | memoryview():
            return binary(bytes(value))
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "-" * (value < 0) + infinity
        case list() | tuple():
            return [shown(item, binary, infinity) for item in value]
    return plain(value)


def in_hex(content: bytes, before: str, after: str = "", *, upper: bool = True) -> str:
    if len(content) > _MOST_IN_HEX:
        return str(plain(content))
    return before + (content.hex().upper() if upper else content.hex()) + after


def as_written(content: bytes) -> str | None:
    """The text in a binary value. MySQL and SQLite often keep text that way, and their clients show it."""
    with suppress(UnicodeError):
        text = content.decode()
        if not text.isspace() and re.sub("[\t\r\n\xa0]", "", text).isprintable():
            return text
    return None


def set_psycopg_loaders(connection: Any, _record: object) -> None:
    from psycopg import DataError
    from psycopg.adapt import Loader
    from psycopg.pq import Format
    from psycopg.types.string import TextLoader

    adapters = connection.adapters

    class MomentLoader(Loader):
        """Python has no infinite date, year 10000, year BC or 24:00, and psycopg reads only some of the DateStyles."""

        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._usual = usual[oid](oid, context)

        def load(self, data: Any) -> Any:
            try:
                return self._usual.load(data)
            except (DataError, NotImplementedError):
                return bytes(data).decode()

    usual = {oid: adapters.get_loader(oid, Format.TEXT) for oid in (adapters.types[name].oid for name in _MOMENTS)}
    for name in _MOMENTS:
        adapters.register_loader(name, MomentLoader)
    for name in _AS_PSQL_SHOWS:
        adapters.register_loader(name, TextLoader)


def pymysql_conversions() -> dict[Any, Any]:
    from pymysql.constants import FIELD_TYPE
    from pymysql.converters import conversions

    # A TIME may be negative or over 24 hours, which Python would write as "-1 day, 23:00:00".
    return {**conversions, FIELD_TYPE.TIME: str}


def mysql_reader(field: Any, otherwise: Reader) -> Reader:
    """For one column of a result, as PyMySQL describes it."""
    from pymysql.constants import FIELD_TYPE, FLAG

    def bits(value: bytes | None) -> int | None:
        if value is None:
            return None
        # MariaDB sends a stored BIT as its bytes, but MAX or IFNULL of one as digits, which only this flag tells.
        return int(value) if field.flags & FLAG.BINARY and value.isdigit() else int.from_bytes(value)

    def padded(value: Any) -> Any:
        return f"{value:0{field.length}}" if isinstance(value, int) else otherwise(value)

    if field.type_code == FIELD_TYPE.BIT:
        return bits
    return padded if field.flags & FLAG.ZEROFILL and field.type_code != FIELD_TYPE.YEAR else otherwise
