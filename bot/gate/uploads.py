"""The files that a call may name: those that this person sent in this conversation."""

from dataclasses import dataclass
from typing import Any

from bot.locales.words import phrase
from bot.runtime.transactions import ConversationSnapshot
from storage import uploads
from storage.database import Database, StorageError
from storage.uploads import StoredFile
from tools.contract import MAX_FILE_BYTES, Tool
from tools.errors import Refused
from tools.files import Upload, handles_in

_GONE = phrase("The file is no longer kept. Please send it again.")
_LISTED = 10


@dataclass(frozen=True, slots=True)
class Uploads:
    database: Database | None = None  # None outside a conversation, where there are no files
    conversation_id: int = 0

    @classmethod
    def of(cls, snapshot: ConversationSnapshot) -> "Uploads":
        return cls(snapshot.services.database, snapshot.conversation.id)

    async def named(self, tool: Tool, given: dict[str, Any]) -> tuple[StoredFile, ...]:
        """The files in a call's arguments. Raises Refused, in words from which a model can correct the call."""
        if not (wanted := list(handles_in(tool.schema, given))):
            return ()
        kept = {file.handle: file for file in (await self._kept()).values()}
        for handle, kinds in wanted:
            if handle not in kept:
                others = ", ".join(list(kept)[-_LISTED:])
                advice = f"Use one of these handles, or ask for the file: {others}." if kept else "Ask them to send it."
                raise Refused(f"The user has no file {handle[:64]} in this chat. {advice}")
            if kept[handle].kind not in kinds:
                raise Refused(f"{handle} is of the wrong kind. Ask the user for: {' or '.join(kinds)}.")
        if sum(kept[handle].size for handle, _ in wanted) > MAX_FILE_BYTES:
            raise Refused(f"The files are too large; one call takes {MAX_FILE_BYTES // 1_000_000} MB in all.")
        return tuple(kept[handle] for handle in dict(wanted))

    async def open(self, handle: str) -> Upload:
        """Raises only Refused, since nothing has been sent yet."""
        try:
            for upload_id, file in (await self._kept()).items():
                if self.database and file.handle == handle:
                    content = await uploads.content(self.database, upload_id, file.size)
                    if content is not None:
                        return Upload(file.name, file.content_type, content)
        except StorageError as error:
            raise Refused("The file cannot be read just now.", str(error)) from None
        raise Refused(_GONE)

    async def _kept(self) -> dict[int, StoredFile]:
        return await uploads.of_conversation(self.database, self.conversation_id) if self.database else {}


NO_UPLOADS = Uploads()
