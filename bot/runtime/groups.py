"""Which groups the bot works in. A group that becomes a supergroup gets a new id, and the bot follows it."""

from bot.chat.outgoing import Address
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.events import GroupMoved
from bot.runtime.services import Services
from storage import conversations, moved_groups
from storage.database import Queries, Transaction


async def current_id(db: Queries, configured_id: int) -> int:
    return (await moved_groups.new_ids(db)).get(configured_id, configured_id)


async def is_served(services: Services, db: Queries, address: Address) -> bool:
    groups = services.config.settings.bot.groups
    if address.is_private or address.chat_id in groups:
        return True
    return address.chat_id in map((await moved_groups.new_ids(db)).get, groups)


async def follow(services: Services, tx: Transaction, old_id: int, new_id: int) -> None:
    """Telegram tells of one upgrade several times."""
    if old_id not in services.config.settings.bot.groups:
        return
    if await moved_groups.add(tx, old_id, new_id):
        await conversations.move_chat(tx, old_id, new_id)
        await services.features.publish(services, tx, GroupMoved(old_id, new_id))
        alert = phrase("The group {old} is now the supergroup {new}. I have followed it; use the new id in the config.")
        await alert_admins(services, tx, f"group {old_id}", 0, alert, old=old_id, new=new_id)
