"""`nodbot notice`: what a notice would send now, or firing it ahead of its time."""

from argparse import Namespace

from bot.bootstrap import database_of
from bot.cli.loading import config_without_key
from bot.cli.operator import OPERATOR, config_without_model
from bot.cli.terminal import CommandError, show
from bot.features.outreach import trial
from bot.locales.words import words_for
from storage import audit, notices
from tools.errors import ToolError
from tools.mistakes import suggestion


async def notice(arguments: Namespace) -> int:
    config, name = config_without_model(config_without_key(arguments.config)), arguments.name
    if name not in config.settings.notices:
        raise CommandError(f'There is no notice named "{name}"; {suggestion(name, config.settings.notices)}')
    async with database_of(config) as database:
        if arguments.send:
            async with database.transaction() as tx:
                await audit.record(tx, audit.Entry(OPERATOR, "/notices", "admin", "ok", f"{name} send"))
                is_fired = await notices.fire_now(tx, name)
            show("Fired. The bot sends it at once, or when it next runs." if is_fired else "It is already under way.")
            return 0
        try:
            await config.toolbox.start()
            tried = await trial.try_out(config, database, name)
        except ToolError as error:
            raise CommandError(f"{error.message} {error.detail}".strip()) from None
        finally:
            await config.toolbox.close()
    show("".join(span.text for span in trial.described(tried, words_for("en"))))
    return 0
