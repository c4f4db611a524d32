"""Fetches the photos and draws the chart of a result that has passed the gate. A failure costs only that picture."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bot.chat.outgoing import Album, Photo
from bot.gate.charts import figure_of
from bot.gate.results import Result
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.letters import reader_for
from bot.runtime.transactions import LockedConversation
from storage import inbox
from storage.confirmation_records import Confirmation, Outcome, Proposal
from tools.contract import Tool
from tools.errors import ToolError
from tools.formats import Reader
from tools.pictures import processes
from tools.pictures.plan import ChartRows, Plan, WantedPhoto, plan_pictures
from tools.values import json_or_text
from tools.wording import in_language

if TYPE_CHECKING:
    from bot.gate.gate import Gate
    from tools.pictures.fetching import PhotoSource

log = logging.getLogger(__name__)

SHOW_PICTURES = "show pictures"  # the task that follows a write
DOWNLOAD_SECONDS, _CHILD_SECONDS = 8.0, 30.0
_MOST_PER_REPLY = 30


@dataclass(frozen=True, slots=True)
class WriteToShow:
    id: str  # of the confirmation


@dataclass(slots=True)
class Pictures:
    albums: list[Album] = field(default_factory=list)
    told: list[str] = field(default_factory=list)  # for the model
    problems: list[str] = field(default_factory=list)  # for the operator


async def with_pictures(gate: "Gate", tool: Tool, result: Result) -> Result:
    """For the read that the gate has just made, and whose entry is therefore its last."""
    if not (plan := result.pictures):
        return result
    entry = gate.entries[-1]
    room = max(_MOST_PER_REPLY - gate.picture_count, 0)
    plan = replace(plan, photos=plan.photos[:room], chart=plan.chart if room else None)
    gate.picture_count += len(plan.photos) + bool(plan.chart)
    made = await make(gate.config, gate.person, tool, plan)
    content = result.content + (f"\n[{' '.join(made.told)}]" if made.told else "")
    entry.result, entry.detail = content, "; ".join(made.problems)
    return replace(result, content=content, files=(*result.files, *made.albums))


async def queue_for_write(chat: LockedConversation, done: Confirmation) -> None:
    tool = chat.config.toolbox.tools.get(done.tool)
    if tool and (tool.settings.photos or tool.settings.chart) and chat.address.chat_id:
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, WriteToShow(done.id), task=SHOW_PICTURES)


async def of_write(config: ActiveConfig, person: Person, tool: Tool, proposal: Proposal, outcome: Outcome) -> Pictures:
    """From its stored result, in which remarks follow the JSON on lines of their own."""
    stored, _, remarks = (outcome.result or "").partition("\n[")
    is_partial = bool(remarks) and not remarks.startswith("The user's receipt")
    plan = plan_pictures(
        tool.settings, proposal.values, json_or_text(stored), config.secrets.hide, is_partial=is_partial
    )
    return await make(config, person, tool, plan or Plan())


async def make(config: ActiveConfig, person: Person, tool: Tool, plan: Plan) -> Pictures:
    maker = _Maker(config, person, tool, Pictures(problems=list(plan.problems)))
    photos, chart = await asyncio.gather(maker.photos(plan.photos), maker.chart(plan.chart))
    made = maker.made
    if photos:
        made.albums.append(Album(photos))
    if plan.photo_count:
        made.told.append(f"Photos shown to the user: {len(photos)} of {plan.photo_count}.")
    if chart:
        made.albums.append(Album((chart,)))
        made.told.append("A chart of this is shown to the user.")
    made.problems = [config.secrets.hide(problem) for problem in made.problems]
    if made.problems:
        log.warning("%s left out pictures: %s", tool.name, "; ".join(made.problems))
    return made


@dataclass
class _Maker:
    config: ActiveConfig
    person: Person
    tool: Tool
    made: Pictures

    @property
    def _reader(self) -> Reader:
        return reader_for(self.config, self.person)

    async def photos(self, wanted: list[WantedPhoto]) -> tuple[Photo, ...]:
        if not wanted:
            return ()
        from tools.pictures.fetching import PhotoSource  # late, since it loads the HTTP client

        toolbox = self.config.toolbox
        source = PhotoSource(self.tool, toolbox.tools.values(), toolbox.context)
        tries = (self._unless_it_fails(f"photo {n}", self._photo(source, one)) for n, one in enumerate(wanted, 1))
        return tuple(filter(None, await asyncio.gather(*tries)))

    async def chart(self, rows: ChartRows | None) -> Photo | None:
        return await self._unless_it_fails("chart", self._chart(rows)) if rows else None

    async def _photo(self, source: "PhotoSource", wanted: WantedPhoto) -> Photo:
        assert self.tool.settings.photos
        async with asyncio.timeout(DOWNLOAD_SECONDS) as limit, source.download(wanted.address) as content:
            limit.reschedule(asyncio.get_running_loop().time() + _CHILD_SECONDS)
            photo = await processes.as_photo(self.config.toolbox.context, content)
        caption = self.tool.settings.photos.caption
        return Photo(photo, caption.text(wanted.values, self._reader) if caption else "")

    async def _chart(self, rows: ChartRows) -> Photo:
        chart, words = self.tool.settings.chart, self.person.words
        assert chart
        title = (
            chart.title.text(rows.values, self._reader) if chart.title else in_language(self.tool.title, words.wanted)
        )
        figure = figure_of(chart, rows, self.config.secrets.hide(title), words)
        async with asyncio.timeout(_CHILD_SECONDS):
            drawn = await processes.draw(self.config.toolbox.context, figure)
        return Photo(drawn, f"{figure.title}\n{figure.note}".strip(), is_chart=True)

    async def _unless_it_fails(self, name: str, making: Awaitable[Photo]) -> Photo | None:
        try:
            return await making
        except ToolError as error:
            reason = error.detail or error.message
        except TimeoutError:
            reason = "it took too long"
        except Exception as error:
            log.exception("%s of %s failed", name, self.tool.name)
            reason = type(error).__name__
        self.made.problems.append(f"{name}: {reason}")
        return None
