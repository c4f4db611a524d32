"""Not a bot: just a tool turn's four requests on bare aiohttp."""

import asyncio
import os

import aiohttp
import orjson
import uvloop


async def main():
    session = aiohttp.ClientSession(os.environ["TELEGRAM_API_URL"], connector=aiohttp.TCPConnector(limit=0))

    async def fetch(method, path, data=None):
        async with session.request(method, path, data=data) as response:
            return await response.read()

    async def ask_model(role):
        stream = await fetch("POST", "/v1/chat/completions", orjson.dumps({"messages": [{"role": role}]}))
        events = [orjson.loads(line[5:]) for line in stream.splitlines() if line.startswith(b"data: {")]
        return "".join(event["choices"][0]["delta"].get("content", "") for event in events)

    async def turn(chat_id):
        await ask_model("user")
        await fetch("GET", "/orders/1")
        await fetch("POST", "/bot1/sendMessage", {"chat_id": chat_id, "text": await ask_model("tool")})

    offset = 0
    async with asyncio.TaskGroup() as turns:
        while True:
            for update in orjson.loads(await fetch("POST", "/bot1/getUpdates", {"offset": offset, "timeout": 20}))[
                "result"
            ]:
                offset = update["update_id"] + 1
                turns.create_task(turn(update["message"]["chat"]["id"]))


uvloop.run(main())
