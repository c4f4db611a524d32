"""The Bot API calls that show an outbox row's photos: as one album, or one by one."""

from telegram import InputFile, InputMediaPhoto, MessageEntity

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
    return {"media": [_item(photo) for photo in photos]}


def _item(photo: Json) -> InputMediaPhoto:
    file, entities = photo["photo"], MessageEntity.de_list(photo.get("caption_entities", []))
    return InputMediaPhoto(
        file.input_file_content, photo.get("caption"), caption_entities=entities, filename=file.filename
    )
