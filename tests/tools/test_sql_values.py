"""Each expected text is what psql, mariadb (with --binary-as-hex for binary ids) or sqlite3 prints."""

import sqlite3
from contextlib import closing

from tests.support.toolbox import opened, run


async def query(url, folder, sql, effect="read"):
    config = f"[tools.t]\nkind = 'sql'\neffect = '{effect}'\ndescription = 'd'\ndatabase = '{url}'\nsql = '''{sql} '''"
    async with opened(config, folder) as toolbox:
        return await run(toolbox, "t")


async def assert_shown(url, folder, expected, rest=""):
    [row] = await query(url, folder, f"SELECT {', '.join(expected)} {rest}")
    assert dict(zip(expected, row.values(), strict=True)) == expected


async def test_postgresql_values_are_as_psql_shows_them(postgres_url, tmp_path):
    expected = {
        "'infinity'::timestamptz": "infinity",
        "ARRAY['-infinity'::date, '2024-01-31']": ["-infinity", "2024-01-31"],
        "'0044-03-15 BC'::date": "0044-03-15 BC",
        "'24:00'::time": "24:00:00",
        "'2024-01-31 10:00'::timestamp": "2024-01-31T10:00:00",
        "'1 year 2 mons -3 days'::interval": "1 year 2 mons -3 days",
        "'[2024-01-01,infinity)'::daterange": "[2024-01-01,infinity)",
        "int4range(1, 5)": "[1,5)",
        "'::ffff:1.2.3.4'::inet": "::ffff:1.2.3.4",
        "1234.5::money": "$1,234.50",
        "B'101'": "101",
        r"'\xdeadbeef'::bytea": r"\xdeadbeef",
        "repeat('a', 999)::bytea": "(999 bytes)",
        "ARRAY['NaN'::real, '-Infinity', 0.1]": ["NaN", "-Infinity", 0.1],
    }
    await assert_shown(postgres_url, tmp_path, expected)


async def test_mariadb_values_are_as_its_client_shows_them(mariadb_url, tmp_path):
    import pymysql

    address, _, name = mariadb_url.rpartition("/")
    with pymysql.connect(host="127.0.0.1", port=int(address.rpartition(":")[2]), user="root", database=name) as server:
        server.query(
            "CREATE TABLE t (flag BIT(1), mask BIT(8), absent BIT(1), id BINARY(4), word VARBINARY(9), took TIME,"
            " day DATE, tags SET('a', 'b'), invoice INT(5) ZEROFILL, made YEAR)"
        )
    insert = "INSERT INTO t VALUES (1, 49, NULL, 0x11EE00FF, 'чай', '-100:30', '0000-00-00', 'a,b', 42, 2024)"
    assert (await query(mariadb_url, tmp_path, f"{insert} RETURNING flag", "write"))["rows"] == [{"flag": 1}]
    expected = {
        "flag": 1,
        "IFNULL(flag, flag)": 1,
        "mask": 49,
        "absent": None,
        "id": "0x11EE00FF",
        "word": "чай",
        "took": "-100:30:00",
        "day": "0000-00-00",
        "tags": "a,b",
        "invoice": "00042",
        "made": 2024,
        "POINT(1, 2)": "0x000000000101000000000000000000F03F0000000000000040",
    }
    await assert_shown(mariadb_url, tmp_path, expected, "FROM t")
    assert await query(mariadb_url, tmp_path, "SELECT flag FROM t WHERE FALSE") == []


async def test_sqlite_values_are_as_its_shell_shows_them(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE t (a)")
    expected = {"x'00ff10'": "X'00FF10'", "CAST('tea' AS BLOB)": "tea", "-9e999": "-Inf", "CAST(x'41ff' AS TEXT)": "A�"}
    await assert_shown("shop.db", tmp_path, expected)
