"""One answer as each wire format streams it: the events before its finish, and those from the finish on."""

from dataclasses import dataclass

from tests.support.model_server_requests import signature


@dataclass
class Speech:
    number: int
    text: str
    calls: list  # of (id, name, arguments)
    reasoning: str
    at_limit: bool
    tokens: tuple
    cached: int = 0


def _pieces(text):
    size = max(12, len(text) // 50)
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_chunk(delta=None, finish=None):
    choice = {"index": 0, "delta": delta or {}, "finish_reason": finish}
    return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def _chat(speech, seen):
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{"reasoning_content": piece} for piece in _pieces(speech.reasoning)]
    deltas += [{"content": piece} for piece in _pieces(speech.text)]
    for index, (call_id, name, arguments) in enumerate(speech.calls):
        first = {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        deltas.append({"tool_calls": [first]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in _pieces(arguments)]
    finish = [chat_chunk(finish="length" if speech.at_limit else "tool_calls" if speech.calls else "stop")]
    if seen.body.get("stream_options", {}).get("include_usage"):
        usage = {"prompt_tokens": speech.tokens[0], "completion_tokens": speech.tokens[1]}
        usage["prompt_tokens_details"] = {"cached_tokens": speech.cached}
        finish.append(chat_chunk() | {"choices": [], "usage": usage | {"total_tokens": sum(speech.tokens)}})
    return [chat_chunk(delta) for delta in deltas], [*finish, b"data: [DONE]\n\n"]


def _responses(speech, seen):
    items = []  # of (the item as added, the item when done, the type of its deltas, their text)
    if speech.reasoning:
        item = {"type": "reasoning", "id": f"rs_{speech.number}", "summary": []}
        sealed = "reasoning.encrypted_content" in seen.body.get("include", ())
        done = item | {"encrypted_content": f"sealed:{speech.reasoning}" if sealed else None}
        items.append((item, done, "reasoning_summary_text", speech.reasoning))
    if speech.text:
        phase = "commentary" if speech.calls else "final_answer"
        item = {"type": "message", "id": f"msg_{speech.number}", "role": "assistant", "phase": phase, "content": []}
        content = [{"type": "output_text", "text": speech.text, "annotations": []}]
        items.append((item, item | {"status": "completed", "content": content}, "output_text", speech.text))
    for call_id, name, arguments in speech.calls:
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": ""}
        done = item | {"status": "completed", "arguments": arguments}
        items.append((item, done, "function_call_arguments", arguments))
    response = {"id": f"resp_{speech.number}", "object": "response", "status": "in_progress", "output": []}
    events = [{"type": "response.created", "response": response}]
    for index, (added, done, kind, text) in enumerate(items):
        at = {"output_index": index}
        events.append({"type": "response.output_item.added", "item": added} | at)
        events += [{"type": f"response.{kind}.delta", "item_id": added["id"], "delta": p} | at for p in _pieces(text)]
        events.append({"type": "response.output_item.done", "item": done} | at)
    status = "incomplete" if speech.at_limit else "completed"
    final = response | {
        "status": status,
        "output": [item[1] for item in items],
        "incomplete_details": {"reason": "max_output_tokens"} if speech.at_limit else None,
        "usage": {
            "input_tokens": speech.tokens[0],
            "output_tokens": speech.tokens[1],
            "input_tokens_details": {"cached_tokens": speech.cached},
        },
    }
    return events, [{"type": f"response.{status}", "response": final}]


def _anthropic(speech, seen):
    blocks = []  # of (the block as it starts, its deltas)
    if speech.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(speech.reasoning)]
        signed = signature(seen.body, len(seen.body["messages"]), speech.reasoning)
        deltas.append({"type": "signature_delta", "signature": signed})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if speech.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(speech.text)]))
    for call_id, name, arguments in speech.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    usage = {
        "input_tokens": speech.tokens[0] - speech.cached,
        "cache_read_input_tokens": speech.cached,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{speech.number}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    reason = "max_tokens" if speech.at_limit else "tool_use" if speech.calls else "end_turn"
    stop = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": speech.tokens[1]}}
    return events, [stop, {"type": "message_stop"}]


STREAMS = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}
