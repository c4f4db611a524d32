"""Reads Bot API calls as JSON from stdin, and prints what aiogram's models have against them.

It runs as a program of its own, since aiogram is installed apart: it asks for an older pydantic than ours.
"""

import json
import sys

from aiogram import methods
from aiogram.types import BufferedInputFile
from pydantic import BaseModel, ValidationError


def unknown_fields(value):
    """aiogram lets them through, as Telegram does, which would hide a misspelt one."""
    if isinstance(value, BaseModel):
        yield from value.model_extra or ()
        value = [getattr(value, name) for name in value.model_fields_set]
    for one in value if isinstance(value, list) else ():
        yield from unknown_fields(one)


def problems(method, params):
    files = {name: BufferedInputFile(b"", name) for name, value in params.items() if value == {"upload": True}}
    for item in params.get("media", ()):
        item["media"] = files.pop(name := item["media"].removeprefix("attach://"))
        del params[name]
    try:
        model = getattr(methods, method[0].upper() + method[1:]).model_validate(params | files)
    except ValidationError as invalid:
        return [f"{error['loc']}: {error['msg']}" for error in invalid.errors()]
    return [f"unknown field {name}" for name in unknown_fields(model)]


if __name__ == "__main__":
    print(
        json.dumps([f"{method}: {one}" for method, params in json.load(sys.stdin) for one in problems(method, params)])
    )
