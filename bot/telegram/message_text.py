"""A message's words as plain text, with the address behind each link written after it."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_MEDIA = ("photo", "video", "animation", "audio", "voice_note", "document")


def text_of(message: Json) -> str:
    if rich := message.get("rich_message"):
        return _blocks(rich.get("blocks", ()))
    return _with_links(message.get("text") or message.get("caption") or "", entities_of(message))


def entities_of(message: Json) -> list[Json]:
    return message.get("entities") or message.get("caption_entities") or []


def quoted_text(quote: Json, original: Json) -> str:
    """Telegram leaves links out of a quote's own entities, so they are taken from the original."""
    start = quote.get("position", 0)
    moved = [one | {"offset": one["offset"] - start} for one in entities_of(original)]
    own = [one for one in entities_of(quote) if one["type"] == "text_link"]
    return _with_links(quote["text"], own or moved)


def has_media(rich: Any) -> bool:
    if isinstance(rich, dict):
        return rich.get("type") in _MEDIA or any(map(has_media, rich.values()))
    return isinstance(rich, list) and any(map(has_media, rich))


def _with_links(text: str, entities: list[Json]) -> str:
    if not (links := [one for one in entities if one["type"] == "text_link"]):
        return text
    units = text.encode("utf-16-le", "surrogatepass")  # offsets count these

    def part(start: int, end: int) -> str:
        return units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")

    pieces, done, size = [], 0, len(units) // 2
    links.sort(key=lambda one: one["offset"])
    for link, following in zip(links, [*links[1:], {}], strict=True):
        start, end = max(link["offset"], done), min(link["offset"] + link["length"], size)
        # Telegram splits a link where its formatting changes.
        goes_on = end < size and (following.get("offset"), following.get("url")) == (end, link["url"])
        if start < end and not goes_on:
            pieces += [part(done, start), _linked(part(start, end), link["url"])]
            done = end
    return "".join(pieces) + part(done, size)


def _linked(words: str, url: str | None) -> str:
    if not url or words.strip().rstrip("/") in (url.rstrip("/"), url.partition("://")[2].rstrip("/")):
        return words
    shown = words.rstrip()
    return f"{shown} ({url}){words[len(shown) :]}"


def _blocks(blocks: Iterable[Json]) -> str:
    return "\n".join(filter(None, map(_block, blocks)))


def _block(block: Json) -> str:
    """Read by its fields and not by its type, so that a new type of block still gives its words."""
    lines = [
        f"[{block['type']}]" if block.get("type") in _MEDIA else "",
        "{latitude}, {longitude}".format(**block["location"]) if "location" in block else "",
        _inline(block.get("summary")),
        _inline(block),
        _blocks(block.get("blocks", ())),
        *map(_list_item, block.get("items", ())),
        *(" | ".join(map(_inline, row)) for row in block.get("cells", ())),
        *map(_inline, block.get("buttons", ())),
        _inline(block.get("caption")),
        _inline(block.get("credit")),
    ]
    return "\n".join(filter(None, lines))


def _list_item(item: Json) -> str:
    box = ("[x]" if item.get("is_checked") else "[ ]") if item.get("has_checkbox") else ""
    return " ".join(filter(None, (item.get("label"), box, _block(item))))


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if not isinstance(text, dict):
        return text or ""
    inner = text.get("text") or text.get("expression") or text.get("alternative_text") or text.get("button")
    if text.get("type") == "strikethrough":  # or an old price would read as the present one
        return f"~~{_inline(inner)}~~"
    return _linked(_inline(inner), text.get("url") or text.get("email_address") or text.get("phone_number"))
