"""The Bot API methods that act on chats. Each checks everything before it changes anything."""

import re
import secrets
import time
from collections.abc import Callable
from typing import Any

from bot.playground import limits
from bot.playground.chats import Chat, Draft, File, Message, Tap
from bot.playground.errors import ApiError, bad_request
from bot.playground.limits import Json
from bot.playground.rates import Rates
from storage.clock import system_clock

_ACTIONS = re.compile(r"typing|choose_sticker|find_location|upload_(photo|document)|(record|upload)_(voice|video.*)")
_ENVELOPE = {"message_id", "date", "chat", "from", "message_thread_id", "is_topic_message", "reply_to_message"}
_NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)


class Methods:
    def __init__(self, me: Json, rates: Rates) -> None:
        self.me = me
        self.profile = {"can_join_groups": True, "can_read_all_group_messages": True, "supports_inline_queries": False}
        self.rates = rates
        self.chats: dict[int, Chat] = {}
        self.open_taps: dict[str, Tap] = {}
        self.files: dict[str, File] = {}
        self.commands: dict[tuple[Any, ...], list[Json]] = {}

    def by_name(self) -> dict[str, Callable[[Json], Any]]:
        return {
            "getMe": lambda _params: self.me | self.profile,
            "getChat": self.get_chat,
            "getFile": self.get_file,
            "sendMessage": self.send_message,
            "sendDocument": lambda params: self.send_file("document", params),
            "sendPhoto": lambda params: self.send_file("photo", params),
            "sendMediaGroup": self.send_album,
            "copyMessage": self.copy_message,
            "sendMessageDraft": self.send_draft,
            "sendChatAction": self.send_action,
            "editMessageText": self.edit_text,
            "editMessageReplyMarkup": lambda params: self._edit(params, {}),
            "deleteMessage": self.delete_message,
            "answerCallbackQuery": self.answer_tap,
            "setMyCommands": self.set_commands,
            "deleteMyCommands": lambda params: self.set_commands(params | {"commands": []}),
            "getMyCommands": lambda params: self.commands.get(_scope(params), []),
        }

    def get_chat(self, params: Json) -> Json:
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
        return self._known_chat(params).payload | {
            "accent_color_id": 0,
            "max_reaction_count": 11,
            "accepted_gift_types": dict.fromkeys(gifts, False),
        }

    def get_file(self, params: Json) -> Json:
        file = self.files.get(params.get("file_id", ""))
        if file is None:
            raise bad_request("invalid file_id")
        if len(file.content) > limits.DOWNLOAD_BYTES:
            raise bad_request("file is too big")
        return file.payload() | {"file_path": f"files/{file.id}"}

    def send_message(self, params: Json) -> Json:
        chat = self._open_chat(params)
        text, entities = limits.accept_text(params)
        return self._send(chat, params, {"text": text, "entities": entities})

    def send_file(self, kind: str, params: Json) -> Json:
        chat = self._open_chat(params)
        file, content = self._accept_file(kind, params.get(kind), params, params)
        return self._with_file(chat, self._send(chat, params, content), file)

    def send_album(self, params: Json) -> list[Json]:
        """All of it or none. Each item counts as a message, and an album takes no buttons."""
        chat, media = self._open_chat(params), params.get("media", [])
        limits.check_album(media)
        items = []
        for number, item in enumerate(media, 1):
            try:
                items.append(self._accept_file(item["type"], item["media"], item, params))
            except ApiError as error:
                reason = error.description.removeprefix("Bad Request: ")
                raise bad_request(f'failed to send message #{number} with the error message "{reason}"') from None
        params, album = params | {"reply_markup": {}}, {"media_group_id": str(secrets.randbits(56))}
        reply_to = _replied_message(chat, params)
        self.rates.count_send(chat.id, len(items))
        return [
            self._with_file(chat, self._add(chat, params, content | album, {}, reply_to), file)
            for file, content in items
        ]

    def _accept_file(self, kind: str, file: object, captioned: Json, params: Json) -> tuple[File, Json]:
        """The file, and the fields of a message that carries it."""
        if isinstance(file, str) and file.startswith(("http://", "https://")):
            raise bad_request("failed to get HTTP URL content")  # the playground fetches nothing
        if isinstance(file, str):
            file = params.get(file.removeprefix("attach://")) if file.startswith("attach://") else self.files.get(file)
        if not isinstance(file, File):
            raise bad_request(f"there is no {kind} in the request")
        limits.check_file(kind, file.content)
        caption, entities = limits.accept_caption(captioned)
        return file, file.attached_as(kind) | {"caption": caption, "caption_entities": entities}

    def _with_file(self, chat: Chat, sent: Json, file: File) -> Json:
        chat.messages[sent["message_id"]].file = self.files[file.id] = file
        return sent

    def copy_message(self, params: Json) -> Json:
        chat = self._open_chat(params)
        original = self._known_chat({"chat_id": params.get("from_chat_id", 0)}).find(params.get("message_id"), "copy")
        content = {key: value for key, value in original.payload.items() if key not in _ENVELOPE}
        if "caption" in params and "text" not in content:
            content["caption"], content["caption_entities"] = limits.accept_caption(params)
        sent = self._send(chat, params, content)
        chat.messages[sent["message_id"]].file = original.file
        return {"message_id": sent["message_id"]}

    def send_draft(self, params: Json) -> bool:
        chat = self._open_chat(params)
        if not chat.private:
            raise bad_request("TEXTDRAFT_PEER_INVALID")
        if not params.get("draft_id"):
            raise bad_request("RANDOM_ID_INVALID")
        text, entities = limits.accept_text(params, may_be_empty=True)
        self.rates.count_draft(chat.id)
        can_stop, thread = params.get("can_stop", False), params.get("message_thread_id")
        chat.draft = Draft(params["draft_id"], text, entities, can_stop, thread)
        chat.drafts.append(chat.draft)
        return True

    def send_action(self, params: Json) -> bool:
        chat = self._open_chat(params)
        if not _ACTIONS.fullmatch(params.get("action", "")):
            raise bad_request("wrong parameter action in request")
        self.rates.count_draft(chat.id)
        chat.actions.append(params["action"])
        chat.acting_since = time.monotonic()
        return True

    def edit_text(self, params: Json) -> Json:
        text, entities = limits.accept_text(params)
        return self._edit(params, {"text": text, "entities": entities})

    def delete_message(self, params: Json) -> bool:
        self._open_chat(params).find(params.get("message_id"), "delete").deleted = True
        return True

    def answer_tap(self, params: Json) -> bool:
        text = params.get("text", "")
        if len(text) > limits.ANSWER_CHARACTERS:
            raise bad_request("MESSAGE_TOO_LONG")
        tap = self.open_taps.pop(str(params.get("callback_query_id")), None)
        if tap is None:
            raise bad_request("query is too old and response timeout expired or query ID is invalid")
        tap.answer, tap.alert = text, params.get("show_alert", False)
        tap.done.set()
        return True

    def set_commands(self, params: Json) -> bool:
        commands = params.get("commands", [])
        if "chat_id" in params.get("scope", {}):
            self._known_chat(params["scope"])
        if len(commands) > 100:
            raise bad_request("BOT_COMMANDS_TOO_MUCH")
        for command in commands:
            if not re.fullmatch(r"/?[a-z0-9_]{1,32}", command["command"]):
                raise bad_request("BOT_COMMAND_INVALID")
            if not 1 <= len(command["description"]) <= 256:
                raise bad_request("BOT_COMMAND_DESCRIPTION_INVALID")
        if not re.fullmatch(r"([a-z]{2})?", params.get("language_code", "")):
            raise bad_request("invalid language code specified")
        self.commands[_scope(params)] = commands
        return True

    def menu(self, chat: Chat, user_id: int, language: str) -> list[Json]:
        """The commands that a person sees: those of the narrowest scope that has any."""
        scopes = [
            ("chat_member", chat.id, user_id),
            ("chat", chat.id, None),
            ("all_private_chats" if chat.private else "all_group_chats", None, None),
            ("default", None, None),
        ]
        menus = (self.commands.get((*scope, code)) for scope in scopes for code in (language[:2], ""))
        return next(filter(None, menus), [])

    def _known_chat(self, params: Json) -> Chat:
        chat = self.chats.get(int(params.get("chat_id", 0)))
        if chat is None or not chat.started:
            raise bad_request("chat not found")
        return chat

    def _open_chat(self, params: Json) -> Chat:
        chat = self._known_chat(params)
        if chat.blocked:
            reason = "bot was blocked by the user" if chat.private else "bot was kicked from the supergroup chat"
            raise ApiError(403, f"Forbidden: {reason}")
        return chat

    def _send(self, chat: Chat, params: Json, content: Json) -> Json:
        markup = limits.accept_markup(params, private=chat.private)
        reply_to = _replied_message(chat, params)
        self.rates.count_send(chat.id)
        return self._add(chat, params, content, markup, reply_to)

    def _add(self, chat: Chat, params: Json, content: Json, markup: Json, reply_to: Message | None) -> Json:
        payload = chat.new_payload(self.me, params.get("message_thread_id"), reply_to)
        message = Message(_with(payload, content, markup), params)
        chat.messages[message.id] = message
        chat.draft = chat.acting_since = None
        if "keyboard" in markup or markup.get("remove_keyboard"):
            chat.keyboard = markup if "keyboard" in markup else None
        return message.payload

    def _edit(self, params: Json, content: Json) -> Json:
        chat = self._open_chat(params)
        message = chat.find(params.get("message_id"), "edit")
        markup = limits.accept_markup(params, private=chat.private)
        if markup and "inline_keyboard" not in markup:
            raise bad_request("inline keyboard expected")
        # A message sent with a reply keyboard, or with its removal, cannot be edited.
        if not message.from_bot or message.params.get("reply_markup", {}).keys() - {"inline_keyboard"}:
            raise bad_request("message can't be edited")
        if content and "text" not in message.payload:
            raise bad_request("there is no text in the message to edit")
        edited = _with(message.payload, content, markup)
        if edited == message.payload:
            raise bad_request(_NOT_MODIFIED)
        self.rates.count_send(chat.id)
        message.payload = edited | {"edit_date": int(system_clock())}
        message.edits.append(message.text)
        return message.payload


def _with(payload: Json, content: Json, markup: Json) -> Json:
    """Empty fields are left out, as Telegram leaves them out."""
    inline = markup if any(markup.get("inline_keyboard", ())) else None
    return {key: value for key, value in (payload | content | {"reply_markup": inline}).items() if value}


def _replied_message(chat: Chat, params: Json) -> Message | None:
    reply = params.get("reply_parameters")
    if not reply:
        return None
    try:
        return chat.find(reply.get("message_id"), "be replied")
    except ApiError:
        if reply.get("allow_sending_without_reply"):
            return None
        raise


def _scope(params: Json) -> tuple[Any, ...]:
    scope = params.get("scope", {})
    chat_id = int(scope["chat_id"]) if "chat_id" in scope else None
    return scope.get("type", "default"), chat_id, scope.get("user_id"), params.get("language_code", "")
