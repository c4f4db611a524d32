"""llama.cpp closes a connection after a streamed reply, without saying that it will."""

from aiohttp import web

from bot.models.messages import UserMessage
from bot.models.protocol import Request
from bot.playground.loopback import serve


async def test_a_kept_connection_that_the_server_closed_costs_no_retry(connect):
    used = set()

    async def reply(request):
        if request.transport in used:
            request.transport.close()
        used.add(request.transport)
        return web.json_response({"choices": [{"message": {"content": "OK"}, "finish_reason": "stop"}]})

    application = web.Application()
    application.router.add_post("/v1/chat/completions", reply)
    async with serve(application) as url:
        model = connect(api="chat", base_url=f"{url}/v1", retries=0)
        for _ in range(3):
            assert (await model.reply(Request("Answer.", (), [UserMessage("Hi")]))).message.text == "OK"
