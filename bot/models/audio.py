"""A recording's format. Providers tell it by the file's name, and a slim system has no table of types."""

import re
from pathlib import PurePosixPath

# ending: (first bytes, media types with the usual one first)
_FORMATS = {
    "ogg": (rb"OggS", ("audio/ogg", "audio/opus", "audio/oga", "audio/vorbis", "application/ogg")),
    "wav": (rb"RIFF....WAVE", ("audio/wav", "audio/wave", "audio/vnd.wave", "audio/pn-wav")),
    "flac": (rb"fLaC", ("audio/flac",)),
    "m4a": (rb"....ftypM4[AB]", ("audio/mp4", "audio/m4a", "audio/m4b", "audio/mp4a-latm")),
    "mp4": (rb"....ftyp", ("video/mp4",)),
    "webm": (rb"\x1a\x45\xdf\xa3", ("audio/webm", "video/webm")),
    "aac": (rb"\xff[\xf0\xf1\xf8\xf9]", ("audio/aac",)),
    "amr": (rb"#!AMR", ("audio/amr",)),
    "mp3": (rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", ("audio/mpeg", "audio/mp3", "audio/mpeg3", "audio/mpga")),
}


def stated_format(media_type: str, name: str = "") -> str | None:
    plain = media_type.lower().partition(";")[0].strip().replace("/x-", "/")
    suffix = PurePosixPath(name.lower()).suffix[1:]
    by_type = (ending for ending, (_, types) in _FORMATS.items() if plain in types)
    by_name = (ending for ending, (_, types) in _FORMATS.items() if suffix == ending or f"audio/{suffix}" in types)
    return next(by_type, None) or next(by_name, None)


def as_upload(audio: bytes, stated: str) -> tuple[str, bytes, str]:
    """Its name, content and media type. The content decides, since apps often state the wrong type."""
    found = next((ending for ending, (start, _) in _FORMATS.items() if re.match(start, audio, re.DOTALL)), stated)
    ending = stated if (found, stated) == ("mp4", "m4a") else found  # one container, with or without a picture
    return f"speech.{ending}", audio, _FORMATS[ending][1][0]
