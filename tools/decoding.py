"""Turns bytes into text as a browser does."""

from w3lib.encoding import html_to_unicode


def decoded(content: bytes, charset: str | None = None) -> str:
    """By its byte order mark, else `charset`, else its XML declaration or meta tag, else as its bytes suggest."""
    return html_to_unicode(f"text/html; charset={charset}" if charset else None, content)[1]
