"""examples/salon, as a client meets it, with its calendar on a real Radicale."""

import json
import socket
import subprocess
import sys
import time
from datetime import date, datetime, timedelta
from importlib.util import find_spec
from zoneinfo import ZoneInfo

import aiohttp
import pytest
import stripe

from tests.support.model_server import Say
from tests.support.needs import need
from tests.support.ports import free_port
from tests.support.recipes import install

FRIDAY = date.today() + timedelta(days=(4 - date.today().weekday()) % 7 + 7)
AT_TEN, AT_TWO = f"{FRIDAY}T10:00", f"{FRIDAY}T14:00"
NAME = "Zoë; O'Neil, <Ltd> & \\n Co"
PASSWORD = "password-of-the-calendar"
SIGNING_SECRET, DEPOSIT_URL = "whsec_of_the_salons_webhook", "https://pay.example/deposit"


@pytest.fixture(scope="module")
def radicale(tmp_path_factory):
    need(find_spec("radicale"), "Radicale is not installed")
    folder, port = tmp_path_factory.mktemp("radicale"), free_port()
    (folder / "users").write_text(f"salon:{PASSWORD}")
    options = ["--config", "", f"--hosts=127.0.0.1:{port}", f"--storage-filesystem-folder={folder / 'data'}"]
    options += ["--auth-type=htpasswd", f"--auth-htpasswd-filename={folder / 'users'}"]
    options += ["--auth-htpasswd-encryption=plain", "--logging-level=error"]
    with subprocess.Popen([sys.executable, "-m", "radicale", *options]) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
async def salon(sqlite_world, radicale, tmp_path):
    world = sqlite_world
    world.calendar = f"{radicale}/salon/{tmp_path.name}/"
    world.environment |= {"CALENDAR_URL": world.calendar, "CALENDAR_USER": "salon", "CALENDAR_PASSWORD": PASSWORD}
    world.environment |= {"STRIPE_WEBHOOK_SECRET": SIGNING_SECRET, "DEPOSIT_URL": DEPOSIT_URL}
    world.event_port, hour = free_port(), datetime.now(ZoneInfo("Europe/Berlin")).hour
    not_now = {"quiet_hours": f"{(hour + 3) % 24}:00-{(hour + 4) % 24}:00"}
    world.sql = install(world, "salon", "salon.db", event_server={"port": world.event_port}, bot=not_now)
    await world.start()
    await world.decide(world.admin, await call(world, world.admin, "make_calendar"))
    return world


async def call(world, person, tool, **arguments):
    """The person has named every value, so that none is in doubt. Gives the bot's last message."""
    world.model.will_call(tool, **arguments)
    await world.ask(person, f"Please: {arguments}")
    await world.quiet()
    return person.messages[-1]


async def regular(salon, person):
    salon.sql(f"INSERT INTO clients (name, phone) VALUES ('Client', '+4917000000{person.id}')")
    person.share_contact(f"4917000000{person.id}")
    await salon.quiet()
    return person


async def book(salon, person, starts=AT_TEN):
    return await call(salon, person, "book", service="Colour", starts=starts, stylist="Mia")


async def calendar(salon, method="GET"):
    headers = {"Authorization": aiohttp.encode_basic_auth("salon", PASSWORD)}
    async with aiohttp.request(method, salon.calendar, headers=headers, raise_for_status=True) as response:
        return await response.text()


async def events(salon):
    """(local start, status, summary), as Radicale gives them to a calendar app."""
    import vobject

    found = vobject.readOne(await calendar(salon)).contents.get("vevent", [])
    starts = [one.dtstart.value.astimezone(ZoneInfo("Europe/Berlin")) for one in found]
    return [
        (f"{at:%Y-%m-%dT%H:%M}", one.status.value, one.summary.value) for at, one in zip(starts, found, strict=True)
    ]


async def test_a_new_client_registers_books_moves_and_cancels(salon):
    client = salon.customer
    client.user["first_name"] = NAME
    await call(salon, client, "free_slots", day=str(FRIDAY))
    assert f'{{"starts":"{AT_TEN}","stylist":"Mia"}}' in salon.last_results[-1]

    assert "phone number" in (await book(salon, client)).text
    client.share_contact("491701234567")
    card = await salon.told(client, "Register as a new client")
    assert (f"Name: {NAME}" in card.text, "Phone: +491701234567" in card.text) == (True, True)
    await salon.decide(client, card, "Register")
    card = client.messages[-1]
    assert ("10:00 AM" in card.text, "Price: €68.50" in card.text, AT_TEN in card.text) == (True, True, False)
    await salon.decide(client, card, "Book")
    summary = f"Mia: Colour for {NAME}"
    assert await events(salon) == [(AT_TEN, "CONFIRMED", summary)]

    card = await call(salon, client, "move_booking", booking_id=1, starts=AT_TWO, stylist="Mia")
    assert ("10:00 AM with Mia" in card.text, "2:00 PM with Mia" in card.text) == (True, True)
    await salon.decide(client, card, "Move it")
    assert await events(salon) == [(AT_TWO, "CONFIRMED", summary)]
    salon.model.script = lambda _seen: Say("Here it is.")
    for start, is_found in ((AT_TEN, False), (AT_TWO, True)):
        end = datetime.fromisoformat(start) + timedelta(minutes=30)
        await call(salon, salon.admin, "read_calendar", start=start, end=end.isoformat())
        assert ("multistatus" in salon.last_results[-1], "Mia: Colour" in salon.last_results[-1]) == (True, is_found)

    card = await call(salon, client, "cancel_booking", booking_id=1)
    await salon.decide(client, card, "Cancel the booking")
    assert await events(salon) == [(AT_TWO, "CANCELLED", summary)]
    await call(salon, client, "my_bookings")
    assert (salon.last_results[-1][:2], salon.sql("SELECT COUNT(*) FROM clients")) == ("[]", [(1,)])


async def test_a_time_goes_to_one_client_and_nobody_reaches_anothers_booking(salon):
    first, second = await regular(salon, salon.customer), await regular(salon, salon.other_customer)
    cards = [await book(salon, first), await book(salon, second)]
    await salon.decide(first, cards[0], "Book")
    await salon.decide(second, cards[1], "Book")
    assert ("That time is not free." in cards[1].text, len(await events(salon))) == (True, 1)
    assert "not free" in (await book(salon, second, f"{FRIDAY}T03:00")).text
    assert "No such booking" in (await call(salon, second, "cancel_booking", booking_id=1)).text


async def test_what_the_calendar_refuses_is_undone_in_the_salons_tables(salon):
    client = await regular(salon, salon.customer)
    await salon.decide(client, await book(salon, client), "Book")
    await calendar(salon, "DELETE")
    for tool, arguments, button in [
        ("book", {"service": "Cut", "starts": AT_TWO, "stylist": "Mia"}, "Book"),
        ("move_booking", {"booking_id": 1, "starts": AT_TWO, "stylist": "Jonas"}, "Move it"),
        ("cancel_booking", {"booking_id": 1}, "Cancel the booking"),
    ]:
        card = await call(salon, client, tool, **arguments)
        await salon.decide(client, card, button)
        assert "undone" in card.text
        assert salon.sql("SELECT starts, stylist FROM bookings WHERE status = 'CONFIRMED'") == [(AT_TEN, "Mia")]


async def tap(salon, person, message, label):
    """Taps the first button whose label has these words. Gives the bot's last message."""
    await salon.decide(person, message, next(one["text"] for one in message.buttons if label in one["text"]))
    return person.messages[-1]


async def stripe_says_paid(salon, client_id):
    checkout = {"id": "cs_1", "payment_status": "paid", "client_reference_id": client_id, "amount_total": 2000}
    body = json.dumps({"id": "evt_1", "type": "checkout.session.completed", "data": {"object": checkout}})
    signature = stripe.WebhookSignature.generate_signature_header(body, SIGNING_SECRET, int(time.time()))
    url = f"http://127.0.0.1:{salon.event_port}/events/paid"
    async with aiohttp.request("POST", url, data=body, headers={"Stripe-Signature": signature}) as answer:
        return (await answer.json())["status"]


async def test_a_client_books_by_taps_pays_the_deposit_and_undoes_it_with_two_model_requests(salon):
    client = await regular(salon, salon.customer)
    greeting = await salon.ask(client, "/start")
    assert greeting.text.startswith("Welcome to Salon Linde!")
    assert "Colour" in (await tap(salon, client, greeting, "Prices")).text

    slots = await call(salon, client, "free_slots", day=str(FRIDAY), service="Colour")
    card = await tap(salon, client, slots, "AM Mia")
    assert await tap(salon, client, card, "Book") is card
    assert await events(salon) == [(AT_TEN, "CONFIRMED", "Mia: Colour for Client")]
    assert card.links == {"Pay the deposit": f"{DEPOSIT_URL}?client_reference_id=1"}
    assert [await stripe_says_paid(salon, "1") for _ in range(2)] == ["accepted", "duplicate"]
    await salon.told(client, "Your deposit of €20.00 has arrived.")
    assert "not free" in (await tap(salon, client, slots, "AM Mia")).text
    assert "Mia" in (await tap(salon, client, greeting, "My bookings")).text

    await tap(salon, client, await tap(salon, client, card, "Undo"), "Cancel the booking")
    assert ((await events(salon))[0][1], len(salon.model.requests)) == ("CANCELLED", 2 + 2)  # with make_calendar's


async def test_tomorrows_clients_are_reminded_and_hear_that_their_stylist_is_ill(salon):
    mias, jonass = await regular(salon, salon.customer), await regular(salon, salon.other_customer)
    tomorrow = date.today() + timedelta(days=1)
    for client, stylist, at, status in [
        (1, "Mia", "10:00", "CONFIRMED"),
        (1, "Mia", "14:00", "CANCELLED"),
        (2, "Jonas", "11:00", "CONFIRMED"),
    ]:
        salon.sql(f"INSERT INTO bookings VALUES (NULL, {client}, 'Cut', '{stylist}', '{tomorrow}T{at}', '{status}')")
    salon.admin.send("/notices tomorrow send")
    reminder = await salon.told(jonass, "Cut with Jonas")
    await salon.told(mias, "Cut with Mia")
    await tap(salon, jonass, await tap(salon, jonass, reminder, "I cannot come"), "Cancel the booking")
    assert await events(salon) == [(f"{tomorrow}T11:00", "CANCELLED", "Jonas: Cut for Client")]

    card = await call(salon, salon.admin, "tell_clients", stylist="Mia", day=str(tomorrow), text="Mia is ill.")
    await salon.decide(salon.admin, card)
    news = await salon.told(mias, "Mia is ill.")
    assert "Cut with Mia" in (await tap(salon, mias, news, "Cancel my booking")).text
    assert sum("See you on" in one.text for one in mias.messages) == 1
    assert not any("is ill" in one.text for one in jonass.messages)


async def test_an_allergy_outlives_new(salon):
    client = await regular(salon, salon.customer)
    await salon.decide(client, await call(salon, client, "save_notes", notes="Allergic to henna"))
    await salon.ask(client, "/new")
    await salon.ask(client, "Which colours suit me?")
    assert '[{"notes":"Allergic to henna"}]' in salon.last_results
