"""/start, /help, /new and /id."""

from bot.conversation import confirming
from bot.conversation.commands import commands_of, tell_stranger, update_menu
from bot.conversation.incoming import Written
from bot.conversation.outgoing import Notice, Span
from bot.conversation.visit import Command, Feature, Visit
from bot.features import account_links, staff
from bot.locales.words import phrase
from storage import conversations, inbox
from tools.settings import Effect

_MOST_TOOLS_LISTED = 20


async def _start(visit: Visit, message: Written) -> None:
    if visit.address.is_private and message.text.startswith(staff.INVITATION):
        await staff.accept_invitation(visit, message.text)
    elif not visit.setup.admits(visit.person):
        await tell_stranger(visit)
    elif visit.address.is_private and message.text.startswith(account_links.PREFIX):
        await account_links.follow(visit, message.text)
    else:
        if visit.person.is_admin:  # Telegram takes a chat's own menu only once the chat exists
            await update_menu(visit.services, visit.tx, visit.person)
        await visit.send(Notice([Span(visit.words("Hello! Ask me in your own words.")), *_abilities(visit)]))


async def _help(visit: Visit, _message: Written) -> None:
    words = visit.words
    commands = [one for one in commands_of(visit.services, visit.person) if one.in_groups or visit.address.is_private]
    listing = "\n".join(f"/{command.name} — {words(command.description)}" for command in commands)
    await visit.send(Notice([Span(words("Ask me in your own words.")), *_abilities(visit), Span(f"\n\n{listing}")]))


def _abilities(visit: Visit) -> list[Span]:
    tools = visit.setup.offer(visit.person.roles, private=visit.address.is_private).tools.values()
    headings = {
        Effect.READ: visit.words("I do these by myself:"),
        Effect.WRITE: visit.words("These happen only after you tap Confirm:"),
    }
    spans = []
    for effect, heading in headings.items():
        if titles := [f"\n• {visit.words.known(tool.title)}" for tool in tools if tool.effect is effect]:
            more = "\n• …" * (len(titles) > _MOST_TOOLS_LISTED)
            spans += [Span(f"\n\n{heading}", "bold"), Span("".join(titles[:_MOST_TOOLS_LISTED]) + more, "quoted")]
    return spans


async def _new(visit: Visit, _message: Written) -> None:
    await confirming.withdraw_pending(visit)
    await conversations.save_prompt(visit.tx, visit.conversation, None)
    await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.RESET, {})
    await visit.say("We are starting a new conversation.")


async def _id(visit: Visit, _message: Written) -> None:
    spans = [Span(visit.words("Your Telegram id:") + " "), Span(str(visit.person.id), "value")]
    if not visit.address.is_private:
        spans += [Span("\n" + visit.words("This group's id:") + " "), Span(str(visit.address.chat_id), "value")]
    await visit.send(Notice(spans))


FEATURE = Feature(
    commands=[
        Command("start", phrase("See what I can do"), _start, open_to="anyone", in_groups=True),
        Command("help", phrase("List the commands"), _help, in_groups=True),
        Command("new", phrase("Start a new conversation"), _new, in_groups=True),
        Command("id", phrase("Show your Telegram id"), _id, open_to="anyone", in_groups=True),
    ]
)
