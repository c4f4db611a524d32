"""Telegram's own server keeps files on its disk, and serves none."""

import pytest
from telegram.error import TelegramError

from bot.telegram.client import Client
from bot.telegram.server_files import ServerFiles
from tests.support.web import serving, status

TOKEN = "7:token-of-the-bot"


async def download(file_path, most_bytes=100, **variables):
    def answer(seen):
        found = {"ok": True, "result": {"file_id": "f", "file_path": file_path}}
        return found if seen.path.endswith("/getFile") else status(404, {"ok": False})

    async with serving(answer) as server:
        client = Client({"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": server.url} | variables)
        try:
            return await client.download("f", most_bytes)
        finally:
            await client.close()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / TOKEN / "documents" / "file_0.txt"
    path.parent.mkdir(parents=True)
    path.write_text("Two teas")
    return path


async def test_with_local_the_file_is_read_from_disk_up_to_the_limit(file):
    assert [await download(str(file), most) for most in (100, 2)] == [b"Two teas", b"Two"]


@pytest.mark.parametrize("start", ["", f"/in/a/container/{TOKEN}/"], ids=["without --local", "with --local"])
async def test_the_servers_folder_can_be_named(file, tmp_path, start):
    assert await download(f"{start}documents/file_0.txt", TELEGRAM_API_DIR=str(tmp_path)) == b"Two teas"


async def test_a_failed_download_is_logged_with_its_fix_and_no_token(caplog):
    with pytest.raises(TelegramError):
        await download(f"/in/a/container/{TOKEN}/documents/file_0.txt")
    assert "HTTP 404" in caplog.text and "TELEGRAM_API_DIR" in caplog.text and TOKEN not in caplog.text


def test_a_server_on_another_machine_reaches_only_the_bots_own_folder(file, tmp_path):
    files = ServerFiles(TOKEN, None, is_on_this_machine=False)
    assert files.places(str(file)) == [file]
    assert files.places(f"{tmp_path}/notes") == files.places(f"{tmp_path}/{TOKEN}/../notes") == []
