"""Turns bytes into text as a browser does."""

from contextlib import suppress


def decoded(content: bytes, charset: str | None = None) -> str:
    """By its byte order mark, else `charset`, else its XML declaration or meta tag, else as its bytes suggest."""
    if charset in ("utf-8", "UTF-8") and content.startswith((b"{", b"[")):  # the usual answer needs no library
        return content.decode(errors="replace")
    from w3lib.encoding import html_to_unicode, resolve_encoding

    if charset and not resolve_encoding(charset):
        with suppress(LookupError, ValueError):  # one that browsers lack, such as cp850 or UTF-32
            return content.decode(charset, "replace").removeprefix("\ufeff")
    return html_to_unicode(f"text/html; charset={charset}" if charset else None, content)[1]
