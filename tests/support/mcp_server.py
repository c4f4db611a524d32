"""An MCP server of the 2025 protocol on stdio, without the SDK: it starts at once, and misbehaves on request.

It keeps its traces in the working folder, and does not start while a file named `down` is there.
"""

import json
import os
import sys
from pathlib import Path


def tool(name, hint=None, **types):
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in types.items()}}
    return {"name": name, "description": f"The {name} tool.", "inputSchema": schema, "annotations": hint or {}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments, tools):
    with Path("calls").open("a") as calls:
        print(name, file=calls)
    match name:
        case "crash":
            os._exit(1)
        case "hang":
            return None
        case "fail":
            text = f"Sold out, says http://127.0.0.1:9/stock to {os.environ['KEY']}"
            return {"content": [{"type": "text", "text": text}], "isError": True}
        case "grow":
            tools.append(tool("new.tool"))
            send(method="notifications/tools/list_changed")
        case "mutate":
            tools[0] = tool("echo", other="string")
    answer = {"arguments": arguments, "environment": sorted(os.environ), "pid": os.getpid()}
    return {"content": [{"type": "text", "text": json.dumps(answer)}]}


def answer(method, params, tools):
    match method:
        case "initialize":
            capabilities, about = {"tools": {"listChanged": True}}, {"name": "test", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": about}
        case "tools/list":
            start = int(params.get("cursor") or 0)
            return {"tools": tools[start : start + 2]} | ({"nextCursor": str(start + 2)} if tools[start + 2 :] else {})
        case "tools/call":
            return call(params["name"], params.get("arguments"), tools)


def serve():
    if Path("down").exists():
        sys.exit("the database is away")
    tools = [tool("echo", customer="string"), tool("peek", {"readOnlyHint": True})]
    tools += map(tool, ["crash", "hang", "fail", "grow", "mutate"])
    for request in map(json.loads, sys.stdin):
        if request["method"] == "notifications/cancelled":
            Path("cancelled").touch()
        elif request["method"] == "server/discover":
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        elif result := answer(request["method"], request.get("params") or {}, tools):
            send(id=request["id"], result=result)


if __name__ == "__main__":
    serve()
