"""Rewrites a server's messages before the SDK reads them, since it parses on the event loop and rounds fractions.

Large or precise structured content becomes one string, which is quick to pass and is parsed later.
As a script, it runs a stdio server and does this to its output. So it imports only the standard library.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import IO

PACKED = "nodbot/json"  # the key of that string, which holds the JSON of [content]
LONGEST_MESSAGE = 10_000_000  # bytes
_SMALL = 100_000
_LONG_NUMBER = re.compile(rb"[\d.]{17}|[eE][-+]?\d{3}")
_ID = rb'"id":\s*(\d+|"[^"]*")'
_VERSION = rb'"jsonrpc":\s*"2.0"'
_ID_FIRST = re.compile(rb"\A\{\s*(?:%b,\s*)?%b" % (_VERSION, _ID))
_ID_LAST = re.compile(rb"%b(?:,\s*%b)?\s*\}\s*\Z" % (_ID, _VERSION))
_EDGE = 200


def repacked(message: bytes) -> bytes:
    if b'"structuredContent"' not in message or not (len(message) > _SMALL or _LONG_NUMBER.search(message)):
        return message
    mark = os.urandom(8).hex()
    try:
        whole = json.loads(message.decode(errors="replace"), parse_float=lambda digits: mark + digits)
        result = whole["result"]
        content = _unmarked([result["structuredContent"]], mark)
        result["structuredContent"] = {PACKED: content}
        return _unmarked(whole, mark).encode(errors="replace")
    except (ValueError, LookupError, TypeError, RecursionError):
        return message


def _unmarked(value: object, mark: str) -> str:
    return re.sub(f'"{mark}([^"]+)"', r"\1", json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def too_large(request_id: bytes = b"null") -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"error":{"code":-32603,"message":"The answer is over 10 MB"}}' % request_id


def _messages(output: IO[bytes]) -> Iterator[bytes]:
    while line := output.readline(LONGEST_MESSAGE):
        if len(line) < LONGEST_MESSAGE:
            yield repacked(line.rstrip(b"\n"))
            continue
        end = line[-_EDGE:]
        while not end.endswith(b"\n") and (more := output.readline(_SMALL)):
            end = (end + more)[-_EDGE:]
        if found := _ID_FIRST.search(line[:_EDGE]) or _ID_LAST.search(end):
            yield too_large(found[1])


def _relay(command: list[str]) -> int:
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        sys.exit(str(error))
    assert server.stdout
    for message in _messages(server.stdout):
        sys.stdout.buffer.write(message + b"\n")
        sys.stdout.buffer.flush()
    os.close(sys.stdout.fileno())
    return server.wait()


if __name__ == "__main__":
    os._exit(_relay(sys.argv[1:]))  # stdout is closed, so there is nothing to flush
