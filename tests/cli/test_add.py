"""`nodbot add`: what it writes works at once and passes `check`, and it changes nothing else."""

import json
import sqlite3
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from aiohttp import web
from sqlalchemy import create_engine, make_url

from bot.adding import recipes
from bot.adding.sources import as_download
from tests.support.web import serving

CONFIG = '# Mine.\n[bot]\npublic = true\n[model]\nname = "m"\n[roles]\nadmin = [1]\nclerk = [2]'
STOCK = "SKU,Product,Stock,Price,Cost,Supplier password\n001,Green tea,12,4.50,1.11,hunter2\n002,Mate,3,6.00,2.22,x\n"
ORDERS = "Order,Telegram ID,SKU,Status,Margin\nA1,7,001,new,31\nA2,8,002,sent,32\n"
SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(50), telegram_id BIGINT, password_hash VARCHAR(50));
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, status VARCHAR(20), cost DECIMAL(8, 2),
    FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE TABLE "Товары 100%" ("Артикул" VARCHAR(9) PRIMARY KEY, "Название" TEXT, "Цена" DECIMAL(8, 2), "Остаток" INTEGER,
    "Цена закупки" INTEGER);
CREATE TABLE visits ("select" TEXT);
CREATE TABLE goods (id INTEGER PRIMARY KEY, price INTEGER, is_active BOOLEAN, status TEXT, deleted_at DATE,
    active_ingredient TEXT);
CREATE TABLE promo_codes (code VARCHAR(9) PRIMARY KEY, quantity INTEGER);
CREATE TABLE days (day DATE PRIMARY KEY, price INTEGER);
INSERT INTO goods (id, price, is_active, status, deleted_at)
    VALUES (1, 4, TRUE, NULL, NULL), (2, 4, FALSE, NULL, NULL), (3, 4, TRUE, 'Draft', NULL),
    (4, 4, TRUE, NULL, '2027-01-01');
INSERT INTO days VALUES ('2027-03-01', 4);
INSERT INTO customers VALUES (1, 'Ann', 7, 'hunter2'), (2, 'Bo', 8, 'hunter3');
INSERT INTO orders VALUES (10, 1, 'new', 1.11), (20, 2, 'sent', 2.22);
INSERT INTO "Товары 100%" VALUES ('T1', 'Чай', 4.5, 3, 777)
"""


class Folder:
    def __init__(self, path, nodbot, types):
        self.path, self.config, self._nodbot, self._types = path, path / "nodbot.toml", nodbot, types

    def file(self, name, text):
        (path := self.path / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.path.rglob("*")}

    @property
    def tables(self):
        return tomllib.loads(self.config.read_text())

    async def run(self, *words):
        return await self._nodbot(self.config, *words)

    async def add(self, *words):
        before = self.config.read_bytes()
        ran = await self.run("add", *words, "--yes")
        assert ran.code == 0, ran.err
        assert self.config.read_bytes().startswith(before)
        checked = await self.run("check", "--offline")
        assert "0 errors, 0 warnings" in checked.out, checked.out
        return ran.out

    async def call(self, tool, user=1, **arguments):
        self._types("y")
        ran = await self.run("call", tool, json.dumps(arguments), "--as", user)
        self.said = ran.out + ran.err
        return json.loads(ran.out.splitlines()[-1]) if ran.code == 0 else None


@pytest.fixture
def shop(tmp_path, nodbot, types):
    (tmp_path / "bot").mkdir()
    folder = Folder(tmp_path / "bot", nodbot, types)
    folder.config.write_text(CONFIG)
    return folder


async def test_a_spreadsheet_gives_staff_a_search_and_admins_a_confirmed_write(shop):
    out = await shop.add(shop.file("stock.csv", STOCK))
    assert """nodbot call find_stock '{"query":""}'""" in out
    assert await shop.call("find_stock", 2, query="mate") == [
        {"SKU": "002", "Product": "Mate", "Stock": 3, "Price": 6, "Cost": 2.22}
    ]
    assert await shop.call("find_stock", 7, query="") is None
    assert await shop.call("update_stock", 2, sku="002", new_stock=9) is None
    assert await shop.call("update_stock", sku="003", new_stock=9) is None
    assert await shop.call("update_stock", sku="002", new_stock=9)
    assert "Product: Mate" in shop.said
    assert "002,Mate,9,6.00" in (shop.path / "stock.csv").read_text()


async def test_customers_see_the_catalogue_without_costs_and_only_their_own_orders(shop):
    await shop.add(stock := shop.file("stock.csv", STOCK))
    await shop.add(stock, "--customers")
    await shop.add(shop.file("orders.csv", ORDERS), "--customers")
    assert await shop.call("browse_stock", 7, query="tea") == [
        {"SKU": "001", "Product": "Green tea", "Stock": 12, "Price": 4.5}
    ]
    assert await shop.call("my_orders", 7, query="") == [{"Order": "A1", "SKU": "001", "Status": "new"}]
    assert shop.tables["tools"]["update_orders"]["where"] == {"Order": "{order}"}


@pytest.mark.parametrize(
    "text",
    [
        "Order,Customer,Price\nA1,Ann,3\n",
        "Name,Email,Price\nAnn,a@example.com,3\n",
        "Nimi,Osoite,Price\nAnn,a@example.com,3\n",
        "Nimi,Palkka\nAnn,3000\n",
    ],
)
async def test_rows_about_people_stay_closed_unless_their_owner_can_be_proved(shop, text):
    assert "stays closed to customers" in await shop.add(shop.file("list.csv", text), "--customers")
    assert "everyone" not in shop.config.read_text()


async def test_the_questions_decide_what_is_changed_and_who_sees_what(shop, types):
    types("Tea", "3", "y", "y", "2, 4")
    assert (await shop.run("add", shop.file("export (3).csv", STOCK))).code == 0
    tools = shop.tables["tools"]
    assert tools["update_tea"]["set"] == {"Price": "{new_price}"}
    assert "roles" not in tools["update_tea"]
    assert tools["browse_tea"]["columns"] == ["Product", "Price"]


async def test_odd_headers_clashing_names_and_files_elsewhere_work(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", "a-secret-of-the-bot")
    monkeypatch.chdir(tmp_path)
    header = '货号,"名称 {x} ""y""",库存,${BANK_TOKEN}\n'
    for name in ("库存.csv", "bot/库存.csv"):
        Path(name).write_text(f"{header}A1,绿茶,5,z\nA2,红茶,6,z\n")
        await shop.add(name)
    assert [one["file"] for name, one in shop.tables["tools"].items() if "find" in name] == [
        str(tmp_path / "库存.csv"),
        "库存.csv",
    ]
    assert (await shop.call("update_ku_cun_2", huo_hao="A1", new_ku_cun=7))["库存"] == 7
    assert "a-secret" not in shop.said


@pytest.mark.parametrize(
    ("name", "text", "tool", "key", "changed"),
    [
        (
            "wc-product-export-2-1-2027.csv",
            "ID,SKU,Name,Tax status,Stock,Low stock amount,Allow customer reviews?,Regular price\n"
            "1,S1,Tea,taxable,4,2,1,5\n",
            "update_wc_product",
            "SKU",
            ["Stock", "Regular price"],
        ),
        (
            "orders_export (2).csv",
            "Name,Financial Status,Lineitem price,Lineitem sku,Payment Reference\n#1001,paid,5,S1,r1\n",
            "update_orders",
            "Name",
            ["Financial Status"],
        ),
    ],
)
async def test_a_shops_export_is_changed_by_the_key_that_people_use(shop, name, text, tool, key, changed):
    await shop.add(shop.file(name, text))
    write = shop.tables["tools"][tool]
    assert (list(write["where"]), list(write["set"])) == ([key], changed)


async def test_a_sheet_that_is_read_in_a_process_of_its_own_is_added_too(shop, monkeypatch):
    monkeypatch.setattr("tools.worker.LIGHT_BYTES", 10)
    assert "update_stock" in await shop.add(shop.file("stock.csv", STOCK))


async def test_each_sheet_of_a_workbook_gets_its_tools(shop):
    book = openpyxl.Workbook()
    for title, text in (("Stock", STOCK), ("Orders", ORDERS)):
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(shop.path / "shop.xlsx")
    assert 'Left out the sheet "Sheet"' in await shop.add(shop.path / "shop.xlsx", "--read-only")
    assert set(shop.tables["tools"]) == {"find_stock", "find_orders"}
    assert (await shop.call("find_orders", query="A2"))[0]["Status"] == "sent"


async def test_a_published_sheets_address_is_kept_in_a_private_env(shop):
    shop.file(".env", "OTHER=1").chmod(0o644)
    async with serving(lambda _: web.Response(text=STOCK, content_type="text/csv")) as server:
        await shop.add(url := f"{server.url}/d/e/2PACX-private/pub?output=csv")
        assert await shop.call("find_sheet", query="mate")
        assert "nothing new" in await shop.add(url)
    assert "2PACX" not in shop.config.read_text()
    assert (shop.path / ".env").read_text() == f"OTHER=1\nSHEET_URL={url}\n"
    assert (shop.path / ".env").stat().st_mode & 0o777 == 0o600


def test_the_address_of_a_google_sheets_page_becomes_that_of_its_csv():
    sheets = "https://docs.google.com/spreadsheets/d"
    assert as_download(f"{sheets}/e/2PA/pubhtml?gid=5&single=true") == f"{sheets}/e/2PA/pub?output=csv&gid=5"
    assert as_download(f"{sheets}/1x/edit?usp=sharing#gid=7") == f"{sheets}/1x/export?format=csv&gid=7"


async def test_a_folder_is_searched_without_the_files_that_cannot_be_read(shop):
    for name in ("returns.md", "logo.png", "scan [1].pdf"):
        shop.file(f"policies/{name}", "Returns are free.")
    out = await shop.add(shop.path / "policies")
    assert "Left out logo.png" in out and "Left out scan [1].pdf" in out
    assert "Returns are free" in str(await shop.call("search_policies", query="returns"))
    assert await shop.call("search_policies", 7, query="returns") is None


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def database(request, shop):
    if request.param == "sqlite":
        with closing(sqlite3.connect(shop.path / "shop.db")) as connection:
            connection.executescript(SHOP)
        return str(shop.path / "shop.db")
    url = request.getfixturevalue(f"{request.param}_url")
    driver, mark = ("postgresql+psycopg", '"') if request.param == "postgres" else ("mysql+pymysql", "`")
    engine = create_engine(make_url(url).set(drivername=driver))
    with engine.begin() as connection:
        for statement in SHOP.replace('"', mark).replace("%", "%%").split(";"):
            connection.exec_driver_sql(statement, {})
    engine.dispose()
    return url


async def test_a_database_gives_searches_writes_and_each_customers_own_rows(shop, database):
    tables = "customers,orders,Товары 100%,visits"
    assert "visits can only be read" in await shop.add(database, "--only", tables, "--customers")
    assert "://" not in shop.config.read_text()
    assert await shop.call("find_customers", query="ann") == [{"id": 1, "name": "Ann", "telegram_id": 7}]
    assert await shop.call("my_orders", 7) == [{"id": 10, "status": "new"}]
    assert await shop.call("my_orders", 7, query="20") == []
    assert await shop.call("update_tovary_100", artikul="T1") is None
    assert await shop.call("update_tovary_100", artikul="T1", new_ostatok=8)
    query = "Чай" if "postgres" in database[:8] else "чай"  # its test server has the C locale
    assert await shop.call("browse_tovary_100", 7, query=query) == [
        {"Артикул": "T1", "Название": "Чай", "Цена": 4.5, "Остаток": 8}
    ]
    assert "nothing new" in await shop.add(database, "--only", tables, "--customers")


async def test_of_many_tables_it_takes_a_few_and_more_on_request(shop):
    with closing(sqlite3.connect(path := shop.path / "erp.db")) as connection:
        tables = [*(f"a{number}" for number in range(50)), "wp_orders"]
        connection.executescript("BEGIN;" + "".join(f"CREATE TABLE {one} (name);" for one in tables) + "COMMIT")
    assert "Left out 45 of 51 tables" in await shop.add(path)
    assert "find_wp_orders" in shop.tables["tools"]
    await shop.add(path, "--only", "A49")
    assert "find_a49" in shop.tables["tools"]
    assert len(shop.tables["connections"]) == 1


def a_spec():
    def operation(name, **more):
        return {"operationId": name, "summary": f"{name} for ${{BANK_TOKEN}}", **more}

    body = {"properties": {"amount": {"type": "number"}}, "required": ["amount"]}
    search = {"in": "query", "name": "q", "schema": {"type": "string"}}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Tea API v2"},
        "servers": [{"url": "/v2"}],
        "security": [{"Key": []}],
        "components": {"securitySchemes": {"Key": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
        "paths": {
            **{f"/misc/{number}/thing": {"get": operation(f"thing{number}")} for number in range(100)},
            "/orders": {"get": operation("listOrders", parameters=[search])},
            "/orders/{id}": {"get": operation("getOrder"), "delete": operation("deleteOrder")},
            "/orders/{id}/cancel": {"get": operation("cancelOrder")},
            "/orders/{id}/refunds": {
                "post": operation("refund", requestBody={"content": {"application/json": {"schema": body}}})
            },
        },
    }


async def test_a_spec_gives_a_few_operations_whose_writes_have_a_preview_and_a_limit(shop):
    shop.file(".env", "OTHER=1\n")
    async with serving(lambda seen: a_spec() if seen.path == "/spec" else {"total": 30}) as server:
        await shop.add(f"{server.url}/spec", "--key", "sk-live-1234567=")
        api = shop.tables["openapi"]["tea"]
        assert len(api["include"]) < 12 and "deleteOrder" not in api["include"]
        assert api["tools"]["cancelOrder"]["effect"] == "write"
        assert "sk-live" not in shop.config.read_text()
        assert await shop.call("tea_refund", id="A1", amount=1e6) is None
        assert await shop.call("tea_refund", id="A1", amount=5)
        assert "Total: 30" in shop.said
        assert (server.seen[-1].path, server.seen[-1].headers["X-Key"]) == ("/v2/orders/A1/refunds", "sk-live-1234567=")
        await shop.add(f"{server.url}/spec", "--only", "deleteOrder")
        assert shop.tables["openapi"]["tea_2"]["tools"]["deleteOrder"]["preview"] == "tea_getOrder"
        assert shop.tables["openapi"]["tea_2"]["security"] == api["security"]


async def test_a_key_among_the_parameters_is_a_secret_and_operations_that_read_alike_are_told_apart(shop):
    key = {"in": "header", "name": "X-Api-Key", "required": True, "schema": {"type": "string"}}
    get = {"get": {"summary": "Returns the list of all the records of this entity.", "parameters": [key]}}
    paths = dict.fromkeys(("/orders", "/orders/{id}", "/products", "/customers"), get)
    spec = shop.file("api.json", json.dumps({"openapi": "3.1.0", "info": {"title": "Tea"}, "paths": paths}))
    await shop.add(spec, "--url", "http://127.0.0.1:1", "--key", "12345678")
    api = shop.tables["openapi"]["tea"]
    assert (len(api["include"]), api["headers"]) == (4, {"X-Api-Key": "${TEA_X_API_KEY}"})
    assert "TEA_X_API_KEY=12345678" in (shop.path / ".env").read_text()


async def test_a_key_that_is_already_set_never_goes_to_a_new_api(shop):
    shop.file(".env", "TEA_KEY=for-another-service\n")
    assert "set TEA_KEY_2 to" in await shop.add(shop.file("api.json", json.dumps(a_spec())))
    assert shop.tables["openapi"]["tea"]["security"] == {"Key": "${TEA_KEY_2}"}


async def test_a_servers_tools_are_writes_unless_someone_says_so_and_its_secrets_go_to_env(shop):
    server = Path(__file__).parents[1] / "support" / "mcp_server.py"
    command = f"KEY=first-secret {sys.executable} {server} --token second-secret"
    await shop.add(command, "--name", "crm", "--only", "echo,grow", "--reads", "echo")
    assert "-secret" not in shop.config.read_text()
    crm = shop.tables["mcp_servers"]["crm"]
    assert (crm["include"], crm["read"]) == (["echo", "grow"], ["echo"])
    assert "KEY" in (await shop.call("crm_echo"))["environment"]
    assert "nothing new" in await shop.add(command)


@pytest.mark.parametrize(
    "name", [pytest.param(one, marks=[pytest.mark.integration] * ("mcp" in one)) for one in recipes.names()]
)
async def test_every_recipe_fits_into_a_config_that_has_its_names_and_not_its_roles(shop, name):
    shop.file("stock.csv", STOCK)
    taken = '[connections.shop]\nurl = "http://127.0.0.1:1"\n[tools.get_order]\nkind = "table"\nfile = "stock.csv"'
    shop.config.write_text(f'{CONFIG}\n{taken}\n[tools.calculator]\nkind = "calculator"')
    await shop.add(name)
    assert '"everyone"' not in shop.config.read_text()
    assert "nothing new" in await shop.add(name)


async def test_a_recipe_does_not_send_its_keys_to_an_address_that_the_config_already_uses(shop):
    shop.file(".env", "SHOP_URL=http://127.0.0.1:1\n")
    shop.config.write_text(CONFIG + '\n[connections.other]\nurl = "${SHOP_URL}"')
    await shop.add("woocommerce")
    assert shop.tables["connections"]["shop"]["url"].startswith("${SHOP_URL_2}")


async def test_a_recipe_brings_its_sample_data(shop):
    await shop.add("exchange", "--customers")
    assert await shop.call("my_orders", 111)


async def test_with_no_config_it_starts_one(shop):
    shop.config.unlink()
    ran = await shop.run("add", shop.file("stock.csv", STOCK), "--yes")
    assert "@BotFather" in ran.out
    assert "TELEGRAM_BOT_TOKEN=\n" in (shop.path / ".env").read_text()
    assert "Mate" in (await shop.run("call", "find_stock", '{"query": "002"}')).out


async def test_without_a_terminal_it_asks_for_yes(shop):
    ran = await shop.run("add", shop.file("stock.csv", STOCK))
    assert ran.code == 1 and "--yes" in ran.err
    assert shop.config.read_text() == CONFIG


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("nothing.csv", "There is no file"),
        ("empty.csv", "it is empty"),
        ("old.json", "Swagger 2"),
        ("bare", "There are no documents"),
        ("postgresql://me:hunter2@127.0.0.1:1/shop", "cannot be read"),
        ("postgres:/me:hunter2@127.0.0.1:1/shop", "postgresql://user"),
        ("rows.json", "is no CSV or xlsx file"),
        ("wholesaler", "do not fit into this config"),
    ],
)
async def test_a_failure_says_why_and_changes_nothing(shop, monkeypatch, source, cause):
    monkeypatch.chdir(shop.path)
    shop.file("empty.csv", "")
    shop.file("rows.json", "[]")
    shop.file("old.json", '{"swagger": "2.0"}')
    (shop.path / "bare").mkdir()
    if source == "wholesaler":
        shop.config.write_text(f"tools = {{}}\n{CONFIG}")  # nothing can be appended to an inline table
    before = shop.files()
    ran = await shop.run("add", source, "--yes")
    assert ran.code == 1 and cause in ran.err and "hunter2" not in ran.err
    assert shop.files() == before


async def test_an_edit_made_during_the_questions_is_not_built_upon(shop, types):
    types(lambda: shop.config.write_text(CONFIG + "\n# More.") and "", "none", "")
    ran = await shop.run("add", shop.file("stock.csv", STOCK))
    assert "edited meanwhile" in ran.err
    assert shop.config.read_text() == CONFIG + "\n# More."


@pytest.mark.parametrize("text", ["", "\ufeff# Mine.\r\n# All mine."])
async def test_a_config_with_no_settings_is_started_below_what_it_has(shop, text):
    shop.config.write_bytes(text.encode())
    assert (await shop.run("add", shop.file("stock.csv", STOCK), "--yes")).code == 0
    assert shop.config.read_bytes().startswith(text.encode())
    assert "Mate" in (await shop.run("call", "find_stock", '{"query": "002"}')).out


async def test_sheets_with_one_name_and_the_same_columns_keep_their_tools_and_say_which_they_are(shop):
    for town in ("york", "bath", "hull"):
        await shop.add(shop.file(f"{town}/stock.csv", STOCK))
    tools = shop.tables["tools"]
    assert len(tools) == 9
    assert "bath/stock.csv" in tools["find_stock_2"]["description"]
    assert "hull/stock.csv" in tools["update_stock_3"]["description"]


@pytest.mark.parametrize(
    ("column", "yes", "no"), [("Published", "TRUE", "FALSE"), ("Active", "1", "0"), ("Status", "Active", "draft")]
)
async def test_customers_see_no_drafts_codes_or_trade_prices_in_a_sheet(shop, column, yes, no):
    text = f"Name,Price,Reseller price,Discount code,{column}\nTea,4,2,VIP,{yes}\nSurprise,4,2,VIP,{no}\n"
    await shop.add(shop.file("goods.csv", text), "--customers")
    (row,) = await shop.call("browse_goods", 7, query="")
    assert (row["Name"], row.keys() - {"Status"}) == ("Tea", {"Name", "Price"})


async def test_customers_see_no_withdrawn_rows_or_codes_in_a_database(shop, database):
    await shop.add(database, "--only", "goods,promo_codes", "--customers")
    assert [row["id"] for row in await shop.call("browse_goods", 7)] == [1]
    assert "browse_promo_codes" not in shop.tables["tools"]


async def test_a_row_whose_key_is_a_date_can_be_changed(shop, database):
    await shop.add(database, "--only", "days")
    assert await shop.call("update_days", day="2027-03-01", new_price=5)
    assert await shop.call("find_days", query="03-01") == [{"day": "2027-03-01", "price": 5}]


async def test_a_spec_is_found_behind_its_page_or_its_token_and_no_refund_is_negative(shop):
    def answer(seen):
        if seen.path == "/docs":
            return web.Response(text="<script>ui({url: '/openapi.json'})</script>", content_type="text/html")
        is_allowed = seen.path != "/locked.json" or seen.headers.get("Authorization") == "Bearer sk-1234567"
        return a_spec() if is_allowed else web.Response(status=401)

    async with serving(answer) as server:
        await shop.add(f"{server.url}/locked.json", "--key", "sk-1234567", "--only", "refund")
        assert await shop.call("tea_refund", id="A1", amount=-5) is None
        assert "minimum" in shop.said
        assert "nothing new" in await shop.add(f"{server.url}/docs")


async def test_no_key_in_a_command_reaches_the_config_even_as_a_name(shop):
    server = Path(__file__).parents[1] / "support" / "mcp_server.py"
    shop.file("docker", f'#!/bin/sh\nexec "{sys.executable}" "{server}"').chmod(0o755)
    command = f"{shop.path / 'docker'} run -e TOKEN=huntertwo crm sk_live_a1b2c3d4e5f6g7h8"
    assert (await shop.run("add", command, "--only", "echo", "--yes")).code == 0
    assert list(shop.tables["mcp_servers"]) == ["crm"]
    assert "hunter" not in shop.config.read_text() and "sk_live" not in shop.config.read_text()


async def test_a_file_name_with_spaces_is_never_run_as_a_command(shop, monkeypatch):
    monkeypatch.chdir(shop.path)
    assert "There is no file" in (await shop.run("add", "touch ups.csv", "--yes")).err
    assert not Path("ups.csv").exists()
    shop.file("touch ups.csv", STOCK)
    assert "find_touch_ups" in await shop.add("touch", "ups.csv")


async def test_two_recipes_with_the_same_tool_are_told_apart(shop):
    await shop.add("wholesaler")
    await shop.add("exchange")
    assert "exchange" in shop.tables["tools"]["my_orders_2"]["description"]
