"""The text of a PDF."""

import io
import sys
import time

from tools.errors import Refused

FILTER_PAGES = 200
EXIT_TOO_LONG, EXIT_LOCKED = 3, 4


class _TooLong(Refused):
    pass


class _Locked(Refused):
    pass


def pdf_pages(content: bytes, *, most_pages: int = 2000, most_seconds: float = 120) -> list[str]:
    """One text for each page. It is slow, so keep it off the loop. Raises Refused, saying why there is no text."""
    from pypdf import PdfReader  # slow to import
    from pypdf.errors import FileNotDecryptedError

    deadline = time.thread_time() + most_seconds

    def check_time(*_operation: object) -> None:
        if time.thread_time() > deadline:
            raise TimeoutError

    try:
        pages = PdfReader(io.BytesIO(content)).pages
        texts = None
        if len(pages) <= most_pages:
            texts = [page.extract_text(visitor_operand_before=check_time) for page in pages]
        check_time()  # the library skips a form that raises, which would leave the text incomplete
    except TimeoutError:
        raise Refused(f"The PDF takes more than {most_seconds:g} seconds to read.") from None
    except FileNotDecryptedError:
        raise _Locked("The PDF needs a password.") from None
    except Exception as error:  # a damaged file raises nearly anything
        raise Refused("The PDF is damaged and cannot be read.", repr(error)) from None
    if texts is None:
        raise _TooLong(f"The PDF has more than {most_pages} pages.")
    if not any(text.strip() for text in texts):
        raise Refused("The PDF holds no text; it may be a scan.")
    return [text.encode(errors="replace").decode() for text in texts]  # a broken font can yield lone surrogates


def main() -> None:
    """A filter, for callers that must be able to end it."""
    try:
        sys.stdout.buffer.write("\n\n".join(pdf_pages(sys.stdin.buffer.read(), most_pages=FILTER_PAGES)).encode())
    except (_TooLong, _Locked) as error:
        sys.exit(EXIT_TOO_LONG if isinstance(error, _TooLong) else EXIT_LOCKED)
