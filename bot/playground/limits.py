"""What Telegram accepts as a text, a file and a keyboard, and what it silently changes."""

import re
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

from bot.playground.errors import bad_request

Json = dict[str, Any]

TEXT_CHARACTERS = 4096
CAPTION_CHARACTERS = 1024
ANSWER_CHARACTERS = 200
ENTITIES = 100
CALLBACK_DATA_BYTES = 64
DOWNLOAD_BYTES = 20 * 2**20
UPLOAD_BYTES = 50 * 2**20
PHOTO_BYTES = 10 * 2**20
PHOTO_SIDES, PHOTO_RATIO = 10_000, 20
ALBUM_ITEMS = 10
BUTTONS = 100

_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|BM|RIFF....WEBP", re.DOTALL)
_BLANKS = " \n\r\t"
_BUTTON_STYLES = (None, "success", "danger", "primary")
_ENTITY_TYPES = {
    *("bold", "italic", "underline", "strikethrough", "spoiler", "code", "pre", "blockquote", "expandable_blockquote"),
    *("text_link", "text_mention", "custom_emoji", "date_time"),
    *("mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"),
}


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def accept_text(params: Json, *, may_be_empty: bool = False) -> tuple[str, list[Json]]:
    text, entities = _formatted(params, "text", "entities")
    if not text and not may_be_empty:
        raise bad_request("text must be non-empty" if params.get("text") else "message text is empty")
    if len(text) > TEXT_CHARACTERS:
        raise bad_request("message is too long")
    return text, entities


def accept_caption(params: Json) -> tuple[str, list[Json]]:
    text, entities = _formatted(params, "caption", "caption_entities")
    if len(text) > CAPTION_CHARACTERS:
        raise bad_request("message caption is too long")
    return text, entities


def check_file(kind: str, content: bytes) -> None:
    if not content:
        raise bad_request("file must be non-empty")
    if len(content) > (PHOTO_BYTES if kind == "photo" else UPLOAD_BYTES):
        raise bad_request("file is too big")
    if kind == "photo":
        _check_photo(content)


def _check_photo(content: bytes) -> None:
    """Only its header is read."""
    from PIL import Image

    if not _PICTURE.match(content):
        raise bad_request("IMAGE_PROCESS_FAILED")
    with suppress(OSError), Image.open(BytesIO(content)) as image:
        if sum(image.size) > PHOTO_SIDES or max(image.size) > PHOTO_RATIO * min(image.size):
            raise bad_request("PHOTO_INVALID_DIMENSIONS")


def check_album(media: list[Json]) -> None:
    if len(media) > ALBUM_ITEMS:
        raise bad_request("too many messages to send as an album")
    if len(media) < 2:
        raise bad_request("an album must include 2-10 items")
    kinds = {item["type"] for item in media}
    if not (kinds <= {"photo", "video"} or kinds in ({"document"}, {"audio"})):
        raise bad_request("document and audio can't be mixed with other media types")


def accept_markup(params: Json, *, private: bool) -> Json:
    markup: Json = params.get("reply_markup") or {}
    if sum(map(len, markup.get("inline_keyboard", ()))) > BUTTONS:
        raise bad_request("reply markup is too long")
    for row in markup.get("inline_keyboard", ()):
        for button in row:
            _check_inline_button(button)
    for row in markup.get("keyboard", ()):
        if not private and any(isinstance(button, dict) and button.get("request_contact") for button in row):
            raise bad_request("phone number can be requested in private chats only")
    return markup


def _check_inline_button(button: Json) -> None:
    if not button.get("text"):
        raise bad_request('can\'t parse inline keyboard button: Field "text" must be non-empty')
    if button.get("style") not in _BUTTON_STYLES:
        raise bad_request("can't parse inline keyboard button: Invalid button style specified")
    if button.keys() <= {"text", "style"}:
        raise bad_request("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
    if "callback_data" in button and not 1 <= len(button["callback_data"].encode()) <= CALLBACK_DATA_BYTES:
        raise bad_request("BUTTON_DATA_INVALID")
    if "url" in button and "callback_data" in button:
        raise bad_request("BUTTON_TYPE_INVALID")
    if "url" in button and not _is_link(button["url"]):
        raise bad_request(f"inline keyboard button URL '{button['url']}' is invalid: Wrong HTTP URL")


def _formatted(params: Json, text_key: str, entities_key: str) -> tuple[str, list[Json]]:
    if params.get("parse_mode"):
        raise bad_request("the playground does not implement parse_mode; send entities")
    text, entities = str(params.get(text_key, "")), params.get(entities_key) or []
    try:
        units = text.encode("utf-16-le")
    except UnicodeEncodeError:
        raise bad_request("text must be encoded in UTF-8") from None
    for entity in entities:
        _check_entity(entity, units)
    return _trimmed(text, entities[:ENTITIES])


def _check_entity(entity: Json, units: bytes) -> None:
    if entity.get("type") not in _ENTITY_TYPES:
        raise bad_request("can't parse entities: Unsupported type specified")
    start, end = entity["offset"], entity["offset"] + entity["length"]
    which = f"can't parse entities: entity beginning at UTF-16 offset {start}"
    if not 0 <= start <= end <= len(units) // 2:
        raise bad_request(f"{which} ends after the end of the text at UTF-16 offset {end}")
    if any(b"\xdc" <= units[2 * edge + 1 : 2 * edge + 2] <= b"\xdf" for edge in (start, end)):
        raise bad_request(f"{which} begins or ends in a middle of a UTF-16 symbol")
    if entity["type"] == "text_link" and not _is_link(entity.get("url", "")):
        raise bad_request(f"entity URL '{entity.get('url', '')}' is invalid: Wrong HTTP URL")


def _is_link(url: str) -> bool:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, _port = parts.hostname or "", parts.port
    except ValueError:
        return False
    return parts.scheme == "tg" or (parts.scheme in ("http", "https") and "." in host and " " not in host)


def _trimmed(text: str, entities: list[Json]) -> tuple[str, list[Json]]:
    """Blanks go from both ends, except leading ones inside an entity, such as the indent of a code block."""
    text = text.rstrip(_BLANKS)
    cut = min([len(text) - len(text.lstrip(_BLANKS)), *(entity["offset"] for entity in entities)])
    size = utf16_length(text)
    kept = [
        entity | {"offset": entity["offset"] - cut, "length": length}
        for entity in entities
        if (length := min(entity["length"], size - entity["offset"])) > 0
    ]
    return text[cut:], kept
