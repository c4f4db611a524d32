"""The servers for `stalls`. They never hold a large body whole, so that their own pauses stay out of the figures."""

import asyncio
import random
import time
from collections import Counter, defaultdict

import orjson
from aiohttp import web

from benchmarks.rig import Rig, event, json_response

_LARGEST_UPLOAD = 50 * 2**20
_LARGEST_PARSED = 1_000_000
_PICTURE, _PICTURE_TOKENS = b"data:image/", 1000
_CHUNK = 2**16


class NoEffect(Exception):
    """The input, or the second user, did not get what it should have."""


def require(holds, otherwise):
    if not holds:
        raise NoEffect(otherwise)


class StallRig(Rig):
    """The model says "pong" to "ping", makes `calls` when told "Please", and says "Fine" to anything else."""

    def __init__(self):
        super().__init__()
        self.folder = None
        self.calls, self.results = [], []
        self.bytes_per_token = 4
        self.billed = self.pictures = self.last_request_bytes = 0  # without the second user's requests
        self.shop_answer, self.shop_calls = b"{}", 0
        self.said, self.edits = defaultdict(list), Counter()  # by chat
        self.uploads = []  # their sizes
        self.downloads = 0
        self._files = {}
        self._changed = defaultdict(asyncio.Event)  # by chat
        self._noise = random.Random(0).randbytes(650_000)

    def routes(self):
        return [*super().routes(), web.get("/file/{token}/{id}", self._download), web.post("/search", self.shop)]

    def text(self, text):
        command = [{"type": "bot_command", "offset": 0, "length": len(text)}]
        return {"text": text} | ({"entities": command} if text.startswith("/") else {})

    def photo(self):
        """650 kB that do not compress, as a JPEG's do not."""
        file = self._file(b"\xff\xd8\xff\xe0%d" % len(self._files), self._noise)
        return {"photo": [file | {"width": 1280, "height": 960}]}

    def document(self, content):
        return {"document": self._file(content) | {"file_name": "notes.txt", "mime_type": "text/plain"}}

    def _file(self, *pieces):
        self._files[name := f"file{len(self._files)}"] = pieces
        return {"file_id": name, "file_unique_id": name, "file_size": sum(map(len, pieces))}

    async def until(self, chat, holds):
        """Checks again whenever the bot sends something to that chat."""
        while not holds():
            self._changed[chat].clear()
            await self._changed[chat].wait()

    async def ask(self, user, message):
        """The bot's next message to that user."""
        before = len(self.said[user])
        self.push(user, **(self.text(message) if isinstance(message, str) else message))
        await self.until(user, lambda: self.said[user][before:])
        return self.said[user][before]

    async def telegram(self, request):
        method = request.match_info["method"]
        if method == "sendDocument":
            return await self._upload(request)
        params = await request.post()
        if method == "getFile":
            name = params["file_id"]
            return json_response({"ok": True, "result": {"file_id": name, "file_unique_id": name, "file_path": name}})
        if method not in ("sendMessage", "editMessageText"):
            return await super().telegram(request)
        chat = int(params["chat_id"])
        if method == "sendMessage":
            self.said[chat].append(params["text"])
        else:
            self.edits[chat] += 1
        return self._sent(chat)

    def _sent(self, chat):
        self._changed[chat].set()
        place = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
        message = {"message_id": next(self._numbers), "date": int(time.time()), "chat": place}
        return json_response({"ok": True, "result": message})

    async def _upload(self, request):
        chat = size = 0
        async for part in await request.multipart():
            if part.name == "chat_id":
                chat = int(await part.text())
            while part.filename and (chunk := await part.read_chunk(_CHUNK)):
                size += len(chunk)
        self.uploads.append(size)
        if size <= _LARGEST_UPLOAD:
            return self._sent(chat)
        self._changed[chat].set()
        return web.json_response(
            {"ok": False, "error_code": 413, "description": "Request Entity Too Large"}, status=413
        )

    @property
    def refused_uploads(self):
        return [size for size in self.uploads if size > _LARGEST_UPLOAD]

    async def _download(self, request):
        self.downloads += 1
        return web.Response(body=b"".join(self._files[request.match_info["id"]]))

    async def shop(self, request):
        await request.read()
        self.shop_calls += 1
        body = self.shop_answer
        pieces = (body[start : start + _CHUNK] for start in range(0, len(body), _CHUNK))
        return await _stream(request, "application/json", pieces)

    async def model(self, request):
        size, pictures, kept, edge = 0, 0, [], b""
        async for chunk in request.content.iter_any():
            size, pictures = size + len(chunk), pictures + (edge + chunk).count(_PICTURE)
            edge = chunk[1 - len(_PICTURE) :]  # the mark may lie across two chunks
            if size <= _LARGEST_PARSED:
                kept.append(chunk)
        messages = orjson.loads(b"".join(kept))["messages"] if size <= _LARGEST_PARSED else [{"role": "user"}]
        asked = str(messages[-1].get("content")) if messages[-1]["role"] == "user" else ""
        tokens = pictures * _PICTURE_TOKENS or size // self.bytes_per_token
        if not asked.startswith("ping"):
            self.billed, self.pictures, self.last_request_bytes = self.billed + tokens, self.pictures + pictures, size
        while messages[-1]["role"] == "tool":
            self.results.append(messages.pop()["content"])
        if asked.startswith("Please"):
            events = [*self._call_events(), event({}, "tool_calls")]
        else:
            events = [event({"content": "pong" if asked.startswith("ping") else "Fine"}), event({}, "stop")]
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        end = b"data: %b\n\ndata: [DONE]\n\n" % orjson.dumps({"choices": [], "usage": usage})
        return await _stream(request, "text/event-stream", [*events, end])

    def _call_events(self):
        for index, (name, arguments) in enumerate(self.calls):
            call = {"index": index, "id": f"call_{next(self._numbers)}", "type": "function"}
            yield event({"tool_calls": [call | {"function": {"name": name, "arguments": ""}}]})
            text = orjson.dumps(arguments).decode()
            for start in range(0, len(text), 1000):
                yield event({"tool_calls": [{"index": index, "function": {"arguments": text[start : start + 1000]}}]})


async def _stream(request, content_type, pieces):
    response = web.StreamResponse(headers={"Content-Type": content_type})
    try:
        await response.prepare(request)
        for piece in pieces:
            await response.write(piece)
            await asyncio.sleep(0)
    except ConnectionError:
        pass  # the bot may stop reading
    return response
