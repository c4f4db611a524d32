"""/start, /help, /new and /id."""

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Notice, Span
from bot.confirmations import endings
from bot.conversation.commands import commands_of, tell_stranger, update_menu
from bot.features import account_links, greeting, staff
from bot.locales.words import phrase
from bot.runtime.feature import Command, Feature
from bot.runtime.transactions import LockedConversation
from storage import conversations, inbox


async def _start(chat: LockedConversation, message: IncomingMessage) -> None:
    if chat.address.is_private and message.text.startswith(staff.INVITATION):
        await staff.accept_invitation(chat, message.text)
    elif not chat.config.admits(chat.person):
        await tell_stranger(chat)
    elif chat.address.is_private and message.text.startswith(account_links.PREFIX):
        await account_links.follow(chat, message.text)
    else:
        if chat.person.is_admin:  # Telegram takes a chat's own menu only once the chat exists
            await update_menu(chat.services, chat.tx, chat.person)
        await greeting.greet(chat)


async def _help(chat: LockedConversation, _message: IncomingMessage) -> None:
    words = chat.words
    commands = [one for one in commands_of(chat.services, chat.person) if one.in_groups or chat.address.is_private]
    listing = "\n".join(f"/{command.name} — {words(command.description)}" for command in commands)
    abilities = greeting.abilities(chat, with_builtin=True)
    await chat.send(Notice([Span(words("Ask me in your own words.")), *abilities, Span(f"\n\n{listing}")]))


async def _new(chat: LockedConversation, _message: IncomingMessage) -> None:
    await endings.withdraw_pending(chat)
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.RESET)
    await chat.say("We are starting a new conversation.")


async def _id(chat: LockedConversation, _message: IncomingMessage) -> None:
    spans = [Span(chat.words("Your Telegram id:") + " "), Span(str(chat.person.id), "value")]
    if not chat.address.is_private:
        spans += [Span("\n" + chat.words("This group's id:") + " "), Span(str(chat.address.chat_id), "value")]
    await chat.send(Notice(spans))


FEATURE = Feature(
    commands=[
        Command("start", phrase("See what I can do"), _start, open_to="anyone", in_groups=True),
        Command("help", phrase("List the commands"), _help, in_groups=True),
        Command("new", phrase("Start a new conversation"), _new, in_groups=True),
        Command("id", phrase("Show your Telegram id"), _id, open_to="anyone", in_groups=True),
    ]
)
