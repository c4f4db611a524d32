"""Stands between both arms and the model. It records each exchange, and keeps the replies on disk for the next run."""

import hashlib
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import openai
from aiohttp import web

from bot.playground.loopback import serve

_NOT_IN_KEY = ("stream", "stream_options")


@dataclass
class Recording:
    url: str
    exchanges: list = field(default_factory=list)  # each has `messages` and `reply`, or `error` in its place
    is_waiting: bool = False
    outage: Exception | None = None


class Proxy:
    def __init__(self, client, cache):
        self._client, self._cache = client, cache
        self._recordings = []
        self.url = ""

    def recording(self):
        """An address for one conversation."""
        self._recordings.append(Recording(f"{self.url}/{len(self._recordings)}/v1"))
        return self._recordings[-1]

    async def handle(self, request):
        recording, body = self._recordings[int(request.match_info["number"])], await request.json()
        exchange = {"messages": body["messages"]}
        recording.exchanges.append(exchange)
        recording.is_waiting = True
        try:
            reply = exchange["reply"] = await self._reply({k: v for k, v in body.items() if k not in _NOT_IN_KEY})
        except Exception as error:
            exchange["error"] = str(error)
            # A server may refuse what its model wrote. One that is gone, or still loading, says nothing of the model.
            is_refusal = isinstance(error, openai.APIError) and not isinstance(error, openai.APIConnectionError)
            if not is_refusal or getattr(error, "status_code", None) == 503:
                recording.outage = error
            return web.json_response({"error": {"message": str(error)}}, status=500)
        finally:
            recording.is_waiting = False
        if not body.get("stream"):
            return web.json_response({"choices": [reply]})
        chunk = {"choices": [{"index": 0, "delta": reply["message"], "finish_reason": reply["finish_reason"]}]}
        return web.Response(text=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")

    async def _reply(self, body):
        key = cache_key(body)
        file = self._cache / f"{key}.json"
        if not file.exists():
            reply = await self._ask(body, key)
            unfinished = file.with_suffix(".part")
            unfinished.write_text(json.dumps(reply))
            unfinished.replace(file)
        return json.loads(file.read_text())

    async def _ask(self, body, key):
        """Streamed, as the bot asks: a server may read a broken call differently otherwise."""
        text, calls, ending = "", {}, None
        create = self._client.chat.completions.create
        async for chunk in await create(model=body["model"], messages=body["messages"], stream=True, extra_body=body):
            for choice in chunk.choices:
                text += choice.delta.content or ""
                ending = choice.finish_reason or ending
                for part in choice.delta.tool_calls or ():
                    call = calls.setdefault(part.index, {"name": "", "arguments": ""})
                    call["name"] += part.function.name or ""
                    call["arguments"] += part.function.arguments or ""
        message = {"role": "assistant", "content": text}
        if calls:
            message["tool_calls"] = [
                {"index": index, "id": f"call_{key[:8]}_{index}", "type": "function", "function": call}
                for index, call in calls.items()
            ]
        return {"message": message, "finish_reason": ending}


def cache_key(body):
    """Calls' ids are left out, since the bot may make up its own."""
    messages = [
        message | {"tool_call_id": None, "tool_calls": [call["function"] for call in message.get("tool_calls") or ()]}
        for message in body["messages"]
    ]
    return hashlib.sha256(json.dumps(sorted((body | {"messages": messages}).items())).encode()).hexdigest()


async def server_digest(url, key):
    """Of what a llama.cpp server says of its weights and template, since others would give other replies."""
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"}) as session:
        response = await session.get(f"{url.rstrip('/').removesuffix('/v1')}/props")
        told = await response.json() if response.ok else {}
    served = [Path(told.get("model_path", "")).name, told.get("chat_template")]
    return hashlib.sha256(json.dumps(served).encode()).hexdigest()[:8]


@asynccontextmanager
async def proxying(url, key, cache):
    cache.mkdir(parents=True, exist_ok=True)
    async with openai.AsyncOpenAI(base_url=url, api_key=key, timeout=3600, max_retries=0) as client:
        proxy, application = Proxy(client, cache), web.Application()
        application.router.add_post("/{number}/v1/chat/completions", proxy.handle)
        async with serve(application, 0) as proxy.url:
            yield proxy
