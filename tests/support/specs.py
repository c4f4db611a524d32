"""Specs of one operation, which becomes the tool api_op."""

import json

from bot.gate.arguments import checked_arguments
from tests.support.toolbox import build, opened, run
from tests.support.web import serving

TEXT = {"type": "string"}


def operation(path="/x", components=None, **fields):
    return {"openapi": "3.0.3", "paths": {path: {"post": {"operationId": "op", **fields}}}, "components": components}


def body(schema, media_type="application/json", **more):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema, **more}}}}


def _config(folder, spec, url, lines):
    (folder / "api.json").write_text(json.dumps(spec))
    return f'[openapi.api]\nspec = "api.json"\nurl = "{url}"\ninclude = ["op"]\n{lines}'


def tool_of(folder, spec, lines=""):
    return build(_config(folder, spec, "http://127.0.0.1", lines), folder).tools["api_op"]


async def sent(folder, spec, *calls, lines=""):
    """The requests that arrive for these arguments, once they have been checked."""
    async with (
        serving(lambda _seen: {"access_token": "granted"}) as server,
        opened(_config(folder, spec, server.url, lines), folder) as box,
    ):
        for given in calls:
            await run(box, "api_op", **checked_arguments(box.tools["api_op"], given))
    return server.seen
