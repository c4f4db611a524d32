"""Makes a downloaded file into a photo that Telegram takes. This runs in a child process."""

from io import BytesIO

from PIL import Image, ImageOps

from tools.errors import Refused

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_MOST_PIXELS = 40_000_000  # 160 MB once decoded
_UNCHANGED_BYTES = 2**20
_MOST_SIDES, _MOST_RATIO = 10_000, 20  # Telegram's limits on width + height, and on one over the other
_SHRUNK_SIDE = 1600


def as_photo(content: bytes) -> bytes:
    """A modest JPEG or PNG stays as it is. Raises Refused."""
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as image:
            fits = sum(image.size) <= _MOST_SIDES and max(image.size) <= min(image.size) * _MOST_RATIO
            image.draft(None, (_SHRUNK_SIDE, _SHRUNK_SIDE))  # a large JPEG is then decoded at a fraction of its size
            if image.width * image.height > _MOST_PIXELS:
                raise Refused("it has too many pixels")
            image.load()
            is_modest = fits and len(content) <= _UNCHANGED_BYTES and image.format in ("JPEG", "PNG")
            return content if is_modest else _shrunk(image)
    except Image.DecompressionBombError:
        raise Refused("it has too many pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise Refused("it is not a whole JPEG, PNG, WebP, AVIF, GIF or BMP picture") from None


def _shrunk(image: Image.Image) -> bytes:
    """On white, with a margin if it is too narrow."""
    ImageOps.exif_transpose(image, in_place=True)
    if has_alpha := image.mode != "RGB" or image.has_transparency_data:  # shrinking with alpha takes twice as long
        image = image.convert("RGBA")
    image.thumbnail((_SHRUNK_SIDE, _SHRUNK_SIDE))
    least = max(image.size) // _MOST_RATIO + 1
    sheet = Image.new("RGB", (max(image.width, least), max(image.height, least)), "white")
    sheet.paste(
        image, ((sheet.width - image.width) // 2, (sheet.height - image.height) // 2), image if has_alpha else None
    )
    sheet.save(saved := BytesIO(), "JPEG", quality=87)
    return saved.getvalue()
