"""The Bot API calls that show an outbox row's photos: as one album, or one by one."""

from telegram import InputFile

from bot.telegram.updates import Json

SEND_PHOTO, SEND_ALBUM = "sendPhoto", "sendMediaGroup"


def each_photo(photos: list[Json], content: bytes) -> list[Json]:
    """The parameters of a sendPhoto for each. The row's file holds them one after another."""
    calls, start = [], 0
    for photo in photos:
        picture = content[start : start + photo["bytes"]]
        file = InputFile(picture, filename="photo.png" if picture.startswith(b"\x89PNG") else "photo.jpg")
        calls.append({name: value for name, value in photo.items() if name != "bytes"} | {"photo": file})
        start += len(picture)
    return calls


def as_album(photos: list[Json]) -> Json:
    """The parameters of one sendMediaGroup, from those of `each_photo`."""
    files = {f"photo{number}": photo["photo"] for number, photo in enumerate(photos)}
    media = [
        {"type": "photo", "media": f"attach://{name}"} | {key: value for key, value in photo.items() if key != "photo"}
        for name, photo in zip(files, photos, strict=True)
    ]
    return {"media": media, **files}
