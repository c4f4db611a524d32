from bot.playground.server import ApiError
from tests.support.world import GROUP

BOT = "@nod_playground_bot"


async def test_in_a_listed_group_it_answers_only_when_addressed(world):
    await world.start()
    person, elsewhere = (world.telegram.person(world.clerk.id, chat=chat) for chat in (GROUP, -9))
    for text in ("just chatting", "/help@another_bot", f"{BOT}_too hello"):
        person.send(text)
    elsewhere.send(f"{BOT} hello")
    await world.quiet()
    assert (person.messages, elsewhere.messages) == ([], [])
    answer = await world.ask(person, f"{BOT} hello")
    assert answer.text.startswith("Heard: hello")
    assert 'in reply to your message: "Heard: hello' in (await world.ask(person, "why?", reply_to=answer)).text
    assert "-9" in (await world.ask(elsewhere, "/id")).text


async def test_each_person_has_a_history_in_each_topic_apart_from_their_private_one(world):
    await world.start('tools.sums.kind = "calculator"')
    await world.ask(world.clerk, "private")
    places = [(world.clerk.id, 5), (world.clerk.id, 6), (world.admin.id, 5)]
    for user_id, thread in places:
        answer = await world.ask(world.telegram.person(user_id, chat=GROUP, thread=thread), f"{BOT} hi")
        assert answer.thread == thread
        assert (len(world.model.requests[-1].messages), world.model.requests[-1].tools) == (1, ["sums"])


async def test_commands_about_a_person_are_kept_out_of_groups(sqlite_world):
    world = sqlite_world
    await world.start()
    admin = world.telegram.person(world.admin.id, chat=GROUP)
    for command in ("/export", "/pending", "/invite clerk", "/staff"):
        assert "private chat" in (await world.ask(admin, command)).text


async def test_it_follows_a_groups_upgrade(world):
    await world.start()
    before, after = (world.telegram.person(world.clerk.id, chat=chat) for chat in (GROUP, -100500))
    await world.ask(before, f"{BOT} first")
    before.send(migrate_to_chat_id=-100500)
    after.send(migrate_from_chat_id=GROUP)
    await world.quiet()
    await world.restart()
    await world.ask(after, f"{BOT} second")
    assert len(world.model.requests[-1].messages) == 3
    assert ["-100500" in message.text for message in world.admin.messages] == [True]


async def test_an_answer_follows_an_upgrade_that_the_bot_was_not_told_of(world):
    async def upgraded(method, params, proceed):
        if method == "sendMessage" and int(params["chat_id"]) == GROUP:
            raise ApiError(400, "Bad Request: group chat was upgraded to a supergroup chat", migrate_to_chat_id=-100500)
        return await proceed()

    world.telegram.intercept = upgraded
    await world.start()
    after = world.telegram.person(world.clerk.id, chat=-100500)
    world.telegram.person(world.clerk.id, chat=GROUP).send(f"{BOT} first")
    await world.told(after, "Heard: first")
    assert "Heard: second" in (await world.ask(after, f"{BOT} second")).text


async def test_a_mention_needs_no_spaces_and_no_username(sqlite_world):
    world = sqlite_world
    await world.start()
    person = world.telegram.person(world.clerk.id, chat=GROUP)
    assert "Heard: 请问几点" in (await world.ask(person, f"请问{BOT}几点")).text
    by_name = [{"type": "text_mention", "offset": 0, "length": 3, "user": world.telegram.me}]
    assert "Heard: Bot, hi" in (await world.ask(person, "Bot, hi", entities=by_name)).text


async def test_the_whole_of_an_album_or_a_paste_counts_when_one_part_names_the_bot(world):
    person, other = (world.telegram.person(one.id, chat=GROUP) for one in (world.clerk, world.admin))
    person.send_file("photo", b"before", media_group_id="a")
    person.send_file("photo", b"captioned", media_group_id="a", caption=f"{BOT} which?")
    person.send_file("photo", b"after", media_group_id="a")
    person.send_file("photo", b"not for the bot", media_group_id="b")
    person.send(f"{BOT} {'x' * 4000}", date=1_800_000_000)
    other.send("someone else", date=1_800_000_000)
    person.send("the rest", date=1_800_000_001)
    person.send("chatting later", date=1_800_000_005)
    await world.start()
    await world.quiet()
    (request,) = world.model.requests
    starts = [message.text[:8] for message in request.messages]
    assert starts == ["[a pictu"] * 3 + ["x" * 8, "the rest"]
