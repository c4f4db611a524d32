"""The loop that anyone would write with the OpenAI SDK: the same tools and rules, and writes that run at once."""

import json
from contextlib import suppress

import jmespath
import jsonschema
import openai

from benchmarks.eval.business import OUTPUT_TOKENS, TOOL_ROUNDS, tables_of
from benchmarks.eval.cases import NOW
from tools.contract import Invocation, Partial
from tools.errors import Refused, ToolError
from tools.values import to_json


async def converse(case, business, model, recording):
    """Yields, for each of the case's messages, what the person saw and what was written."""
    toolbox = business.config(model, recording.url).toolbox
    await toolbox.start()
    tools = _Tools(case, toolbox.tools, business)
    history = [{"role": "system", "content": tables_of(case.business)["bot"]["instructions"].strip()}]
    try:
        async with openai.AsyncOpenAI(base_url=recording.url, api_key="none", timeout=3600, max_retries=0) as client:
            for message in case.messages:
                note = "[forwarded]\n" if message.forwarded else ""
                history.append({"role": "user", "content": f"{note}{message.say}\n\n[sent {NOW:%a %Y-%m-%d %H:%M %Z}]"})
                answer, tools.writes = "", []
                with suppress(openai.APIError):  # the proxy has recorded it
                    answer = await _answer(client, model, history, tools)
                yield {"seen": [{"text": answer, "is_card": False}] if answer else [], "writes": tools.writes}
    finally:
        await toolbox.close()


async def _answer(client, model, history, tools):
    for number in range(TOOL_ROUNDS + 1):
        last = {"tool_choice": "none"} if number == TOOL_ROUNDS else {}
        response = await client.chat.completions.create(
            model=model, messages=history, tools=tools.definitions, temperature=0, max_tokens=OUTPUT_TOKENS, **last
        )
        reply = response.choices[0].message
        if last or not reply.tool_calls:
            break
        calls = [call.model_dump(include={"id", "type", "function"}) for call in reply.tool_calls]
        history.append({"role": "assistant", "content": reply.content or None, "tool_calls": calls})
        for call in calls:
            history.append({"role": "tool", "tool_call_id": call["id"], "content": await tools.call(call["function"])})
    history.append({"role": "assistant", "content": reply.content})
    return reply.content


class _Tools:
    """Stands for the business's own API, which knows who is calling and enforces its rules."""

    def __init__(self, case, tools, business):
        self._tools, self._business, self._written = tools, business, tables_of(case.business)["tools"]
        roles = [role for role, holders in tables_of(case.business)["roles"].items() if case.user in holders]
        self._user = {"telegram_id": case.user, "roles": roles}
        self._offered = {name: tools[name] for name in tools if {"everyone", *roles} & {*self._written[name]["roles"]}}
        self.definitions = [
            {"type": "function", "function": {"name": name, "description": tool.description, "parameters": tool.schema}}
            for name, tool in self._offered.items()
        ]
        self.writes = []

    async def call(self, function):
        try:
            arguments = json.loads(function["arguments"] or "{}")
        except ValueError:
            function["arguments"] = "{}"  # the server refuses a history with broken JSON
            return to_json({"error": "The arguments are not valid JSON."})
        if not (tool := self._offered.get(function["name"])):
            return to_json({"error": f"There is no tool named {function['name']}."})
        try:
            jsonschema.validate(arguments, tool.schema)
            result = await self._run(tool, arguments)
        except (jsonschema.ValidationError, ToolError) as error:
            return to_json({"error": error.message})
        if changes := self._business.changes():
            self.writes.append({"changes": changes, "card": ""})
        return result if isinstance(result, str) else to_json(result)

    async def _run(self, tool, arguments):
        written, properties = self._written[tool.name], tool.schema["properties"]
        values = {name: one["default"] for name, one in properties.items() if "default" in one}
        values |= {name: value for name, value in arguments.items() if name in properties}
        values |= dict.fromkeys(written.get("bind", ()), self._user["telegram_id"])
        facts = {"args": values, "user": self._user}
        if "preview" in written:
            if not (found := await self._run(self._tools[written["preview"]], arguments)):
                raise Refused("Nothing was found to act on.")
            facts["preview"] = found[0] if isinstance(found, list) else found
        _require(tool, facts, on_result=False)
        result = await tool.action.run(Invocation(values))
        result = result.value if isinstance(result, Partial) else result
        _require(tool, facts | {"result": result}, on_result=True)
        return jmespath.search(written["select"], result) if "select" in written else result


def _require(tool, facts, *, on_result):
    for rule in tool.settings.require:
        if ("result" in rule.that.roots) == on_result and not rule.that.holds(facts):
            raise Refused(rule.otherwise)
