from bot.chat.buttons import OfferButton
from bot.chat.outgoing import Address, Button, LinkButton, Notice, Span
from tests.support.world import CLERK


async def test_a_link_that_telegram_refuses_costs_only_its_own_button(sqlite_world):
    await (world := sqlite_world).start()
    links = [[LinkButton("Bad", "http://localhost/")], [LinkButton("Good", "https://a.example/")]]
    notice = Notice([Span("Hello")], [*links, [Button("Go", OfferButton("t", 0))]])
    async with world.app.database.transaction() as tx:
        await world.app.services.outbox.send(tx, Address(CLERK), notice)
    await world.quiet()
    assert [[button["text"] for button in one.buttons] for one in world.clerk.messages] == [["Good", "Go"]]
