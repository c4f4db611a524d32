"""What the child processes are asked to run. It imports little, so that they start quickly."""

from tools.pictures.figure import Figure


def as_photo(content: bytes) -> bytes:
    from tools.pictures import images

    return images.as_photo(content)


def draw(figure: Figure) -> bytes:
    from tools.pictures import drawing

    return drawing.draw(figure)
