"""A rough count of tokens, good enough for budgets. Each provider has its own tokenizer."""

from bot.models.messages import AssistantMessage, Message, UserMessage

_PER_MESSAGE = 4
PER_IMAGE = 2000


def estimate_tokens(text: str) -> int:
    """About four characters of English, or one of Chinese, to a token."""
    beyond_ascii = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return int(len(text) / 4 + beyond_ascii * 0.4) + 1


def text_of(message: Message) -> str:
    if isinstance(message, AssistantMessage):
        return " ".join([message.text, *(f"{call.name}({call.arguments})" for call in message.calls)]).strip()
    return message.content


def tokens_of(message: Message) -> int:
    images = len(message.images) if isinstance(message, UserMessage) else 0
    return estimate_tokens(text_of(message)) + _PER_MESSAGE + images * PER_IMAGE


def cut_to_tokens(text: str, tokens: int) -> str:
    estimate = estimate_tokens(text)
    return text if estimate <= tokens else text[: len(text) * tokens // estimate] + " […]"
