"""Tables and documents are searched alike."""

import pytest

from tests.support.tables import table
from tests.support.toolbox import build
from tools.contract import Invocation, Noted

FORMS = [
    ("Цена указана на сайте", "цены"),
    ("Чай зелёный", "зеленого чая"),
    ("Угловой диван", "диваны"),
    ("Подарок к заказу", "подарки"),
    ("Ёлочная игрушка", "елочные игрушки"),
    ("Rechargeable battery", "batteries"),
    ("Cotton T-shirt", "t-shirts"),
    ("Stuhl aus Eiche", "Stühle"),
    ("Cheval en bois", "chevaux"),
    ("Camiseta roja", "camisetas rojas"),
    ("Envío gratuito", "envios"),
    ("Scarpa rossa", "scarpe"),
    ("Camisa vermelha", "camisas vermelhas"),
    ("Een boek over bomen", "boom"),
    ("Toimitukset ovat ilmaisia", "toimituksen"),
    ("Kırmızı kitap", "KIRMIZI kitaplar"),
    ("Herbata zielona", "herbaty zielonej"),
    ("Könyv gyerekeknek", "könyvek"),
    ("Kniha pro děti", "knihy"),
    ("Stol av ek", "stolarna"),
    ("Livrarea este gratuită", "livrare gratuite"),
    ("Pengiriman gratis untuk pembelian", "dibeli"),
    ("Δωρεάν αποστολή", "αποστολές"),
    ("كتاب للأطفال", "الكتاب"),
    ("बच्चों की किताब", "किताबें"),
    ("Two years of war-\nranty", "warranty"),
    ("A well-\nknown maker", "well-known"),
    ("Срок гаран- \n тии", "гарантия"),
    ("Rück\u00adgabe", "rückgabe"),
]


@pytest.fixture(params=["table", "documents"])
def searching(request, tmp_path):
    def make(*texts, settings=""):
        if request.param == "table":
            tool = table(tmp_path, "Name,Stock\n" + "".join(f'"{text}",1\n' for text in texts), settings).tool
        else:
            for number, text in enumerate(texts):
                (tmp_path / f"{number}.txt").write_text(text, encoding="utf-8")
            tool = build(f'[tools.t]\nkind = "documents"\nfolder = "."\n{settings}', tmp_path).tools["t"]

        async def search(query):
            found = await tool.action.run(Invocation({"query": query}))
            return found if isinstance(found, Noted) else [one.get("Name") or one["text"] for one in found]

        return search

    return make


@pytest.mark.parametrize(("text", "query"), FORMS)
async def test_a_word_is_found_in_any_form(searching, text, query):
    assert await searching(text)(query) == [text]


async def test_a_form_is_found_beside_the_word_as_typed(searching):
    found = await searching("Ситечко для чая", "Чай чёрный", "Часы", "Чашка")("чая")
    assert sorted(found) == ["Ситечко для чая", "Чай чёрный"]


@pytest.mark.parametrize("query", ["pink", "team", "cart", "AB-CDS", "X100s"])
async def test_codes_and_words_that_only_look_alike_are_not_found(searching, query):
    assert (await searching("Safety pin", "Green tea with the toy car", "Kettle AB-CD X100")(query)).value == []


async def test_a_miss_names_what_there_is(searching):
    missed = await searching("Electric kettle")("ketle")
    assert missed.value == [] and '"kettle"' in missed.note


@pytest.mark.parametrize(
    "settings",
    [
        'select = "[].file"',
        'select = "[?Stock].[Name, file, text]"',
        'require = [{ that = "length(result) < `2`" }]',
        "parameters.query.minLength = 5",
    ],
)
async def test_a_miss_names_nothing_that_the_settings_may_hide(searching, settings):
    assert await searching("Electric kettle", settings=settings)("ketle") == []


async def test_a_miss_names_what_select_keeps(searching, tmp_path):
    missed = await searching("Electric kettle", settings='select = "[].{a: Name, b: file, c: text}"')("ketle")
    assert '"kettle"' in missed.note
    tool = table(tmp_path, "Supplier,Item\nKettel Ltd,Teapot\n", 'select = "[*].Item"').tool
    assert (await tool.action.run(Invocation({"query": "ketel"}))).note.endswith('". Examples of Item: "Teapot".')


async def test_a_miss_names_only_the_callers_rows_and_the_columns_shown(tmp_path):
    orders = "Item,Customer,Note\nTeapot,1,kettel\nKettle,2,\n"
    tool = table(tmp_path, orders, 'columns = ["Item"]\nbind.customer = "user.telegram_id"').tool
    missed = await tool.action.run(Invocation({"query": "ketle", "customer": 1}))
    assert missed.note == 'In no row: "ketle". Examples of Item: "Teapot".'


async def test_a_column_of_codes_has_no_forms(tmp_path):
    search = table(tmp_path, "Ref,Name\nMUG,Kettle\nMUGS,Tray\nPOT,Lid\nCUP,Blue mug\n")
    assert [row["Ref"] for row in await search(query="MUGS")] == ["MUGS"]
    assert await search(query="pots") == []
    assert await table(tmp_path, "Name\nKettle AB-CD\n")(query="ab-cds") == []


async def test_a_miss_with_a_note_is_still_nothing_found(sqlite_world):
    (sqlite_world.folder / "stock.csv").write_text("Name,Stock\nElectric kettle,1\n")
    await sqlite_world.start('[tools.stock]\nkind = "table"\ndescription = "Stock"\nfile = "stock.csv"')
    answer = await sqlite_world.lookup(sqlite_world.admin, "stock", query="ketle")
    [told] = sqlite_world.last_results
    assert '"kettle"' in told and "[Nothing was found." in told
    assert "Stock (nothing found)" in answer.text
