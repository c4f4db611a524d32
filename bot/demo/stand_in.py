"""A scripted stand-in for a model, served as Chat Completions, so that the demo can run with no download."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import Iterator
from typing import Any

import orjson
from aiohttp import web

from bot.demo.answers import answer
from bot.demo.script import Call, Outcome, next_calls
from bot.models.messages import TAPPED

Json = dict[str, Any]

NAME = "scripted-stand-in"
_SECONDS_A_WORD = 0.05  # slow enough to be seen arriving, and to be stopped
_BYTES_A_TOKEN = 4
_CONTEXT = "my_preference"  # the read that the program makes before a turn


def application() -> web.Application:
    application = web.Application(client_max_size=16 * 2**20)
    application.add_routes([web.get("/v1/models", _list_models), web.post("/v1/chat/completions", _complete)])
    return application


async def _list_models(_request: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": [{"id": NAME, "object": "model"}]})


async def _complete(request: web.Request) -> web.StreamResponse:
    body = await request.read()
    deltas = list(_reply(orjson.loads(body)))
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)

    async def send(**chunk: object) -> None:
        await response.write(b"data: %b\n\n" % orjson.dumps({"object": "chat.completion.chunk", "model": NAME} | chunk))

    written = sum(len(orjson.dumps(delta.get("content") or delta)) for delta in deltas)
    ending = "tool_calls" if "tool_calls" in deltas[0] else "stop"
    with contextlib.suppress(ConnectionError):  # the user pressed stop
        for delta in deltas:
            await send(choices=[{"index": 0, "delta": delta}])
            await asyncio.sleep(_SECONDS_A_WORD)
        await send(choices=[{"index": 0, "delta": {}, "finish_reason": ending}])
        usage = {"prompt_tokens": len(body) // _BYTES_A_TOKEN, "completion_tokens": written // _BYTES_A_TOKEN}
        await send(choices=[], usage=usage)
        await response.write(b"data: [DONE]\n\n")
    return response


def _reply(request: Json) -> Iterator[Json]:
    question, outcomes, context = _this_turn(request["messages"])
    wanted = next_calls(question, outcomes) if request.get("tool_choice") != "none" else []
    if context and wanted == [context.call]:
        outcomes, wanted = [context], []
    offered = {tool["function"]["name"] for tool in request.get("tools", ())}
    if calls := [call for call in wanted if call.tool in offered]:
        for index, call in enumerate(calls):
            function = {"name": call.tool, "arguments": orjson.dumps(call.arguments).decode()}
            yield {"tool_calls": [{"index": index, "id": f"call_{secrets.token_hex(4)}", "function": function}]}
    else:
        yield from ({"content": word} for word in re.findall(r"\s*\S+", answer(question, outcomes, lacking=wanted)))


def _this_turn(messages: list[Json]) -> tuple[str, list[Outcome], Outcome | None]:
    """The last thing that the user wrote, the results since then that are not yet answered, and the latest context."""
    question, context = "", None
    calls: dict[str, Call] = {}
    outcomes: list[Outcome] = []
    for message in messages:
        content = message.get("content") or ""
        if message["role"] == "tool":
            # Late news, such as an approval, has already been told by the program.
            if (call := calls[message["tool_call_id"]]).tool != "news":
                outcomes.append(Outcome(call, _parsed(content)))
            context = outcomes[-1] if call.tool == _CONTEXT else context
        elif message.get("tool_calls"):
            for made in message["tool_calls"]:
                calls[made["id"]] = Call(made["function"]["name"], _parsed(made["function"]["arguments"]))
        else:
            outcomes = []
            if message["role"] == "user" and not str(content).startswith(TAPPED):  # a tap keeps the language
                question = str(content).rsplit("\n\n[sent ", 1)[0]
    return question, outcomes, context


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text.partition("\n[")[0])  # advice to the model may follow a result
    except ValueError:
        return text
