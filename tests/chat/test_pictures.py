"""Many pictures make neither a request nor an export too large."""

import base64
import json
from itertools import pairwise

from tests.support.due import change, exported, forget, said_to

JPEG = b"\xff\xd8\xff\xe0"


async def send_photos(world, count, size):
    photos = [JPEG + bytes([number]) * size for number in range(count)]
    for photo in photos:
        world.clerk.send_file("photo", photo)
        await world.quiet()
    return photos


def decoded(urls):
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


async def test_old_pictures_leave_the_request_in_steps_and_all_are_exported_and_erased(world):
    await world.start("limits.user_tokens_per_day = 0")
    photos = await send_photos(world, 12, 650_000)
    requests = world.model.requests
    assert max(len(seen.raw) for seen in requests) < 8_100_000
    assert decoded(requests[-1].messages[-1].images) == photos[-1:]
    pairs = pairwise(requests)
    assert sum(after.messages[: len(before.messages)] != before.messages for before, after in pairs) == 1

    files = [message.file.content for message in await said_to(world, world.clerk, "/export")]
    assert len(files) > 1 and max(map(len, files)) < 4_000_000
    messages = [message for file in files for chat in json.loads(file)["conversations"] for message in chat]
    assert decoded(url for message in messages for url in message.get("images", ())) == photos
    await forget(world, world.clerk)
    assert not await world.rows("SELECT 1 FROM pictures UNION ALL SELECT 1 FROM messages")


async def test_a_picture_stored_inside_its_message_by_format_4_is_still_sent(sqlite_world):
    world, url = sqlite_world, "data:image/jpeg;base64,AAAA"
    await world.start()
    await said_to(world, world.clerk, "Look")
    body = json.dumps({"text": "Look", "sent_at": "", "images": [url]})
    await change(world, "UPDATE messages SET body = :body, audiences = NULL WHERE role = 'user'", body=body)
    await change(world, "UPDATE conversations SET audiences = NULL")
    await world.restart()
    await said_to(world, world.clerk, "And?")
    assert list(world.model.requests[-1].messages[0].images) == [url]
    assert await world.rows("SELECT url FROM pictures") == [(url,)]


async def test_a_customers_export_holds_the_files_that_they_sent(sqlite_world):
    world = sqlite_world
    await world.start()
    world.customer.send_file("document", b"Two jasmine teas", name="order.txt")
    await world.quiet()
    assert "Two jasmine teas" in (await exported(world, world.customer))["conversations"][0][1]["content"]
