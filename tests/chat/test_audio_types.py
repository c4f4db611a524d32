import pytest

from bot.models.audio import as_upload, stated_format


@pytest.mark.parametrize(
    ("media_type", "name", "content", "sent"),
    [
        ("audio/x-m4a", "", b"", ("speech.m4a", "audio/mp4")),
        ("audio/mp4", "", b"\0\0\0\x18ftypisom", ("speech.m4a", "audio/mp4")),
        ("audio/x-wav", "", b"", ("speech.wav", "audio/wav")),
        ("audio/webm; codecs=opus", "", b"", ("speech.webm", "audio/webm")),
        ("application/octet-stream", "Call.OPUS", b"", ("speech.ogg", "audio/ogg")),
        ("audio/mpeg", "memo.mp3", b"\0\0\0\x20ftypM4A ", ("speech.m4a", "audio/mp4")),
    ],
)
def test_a_recording_is_named_for_its_real_format(media_type, name, content, sent):
    assert as_upload(content, stated_format(media_type, name))[::2] == sent


async def test_a_recording_is_heard_whether_it_comes_as_audio_or_as_a_file(sqlite_world):
    world = sqlite_world
    world.model.hears = "Hello"
    await world.start()
    for kind, media_type in (("audio", "audio/x-m4a"), ("document", "audio/wav")):
        world.clerk.send_file(kind, b"sound", mime_type=media_type)
        await world.quiet()
    assert [name for _, name, _ in world.model.recordings] == ["speech.m4a", "speech.wav"]
