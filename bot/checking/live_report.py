"""The steps of a live check, and how each one ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from bot.models.protocol import ModelError
from bot.telegram.diagnosis import StepError
from storage.database import StorageError
from tools.mistakes import ConfigError

Outcome = Literal["ok", "failed", "skipped"]


@dataclass(frozen=True)
class Step:
    name: str
    outcome: Outcome
    text: str
    seconds: float


@dataclass
class Report:
    on_step: Callable[[Step], None]
    instruct: Callable[[str], None]  # tells the operator what to do; not part of the report
    steps: list[Step] = field(default_factory=list)

    def passed(self, name: str) -> bool:
        return any(step.name == name and step.outcome == "ok" for step in self.steps)

    def add(self, name: str, outcome: Outcome, text: str, seconds: float = 0) -> None:
        self.steps.append(Step(name, outcome, text, seconds))
        self.on_step(self.steps[-1])

    async def run(
        self, name: str, work: Callable[[], Awaitable[str]], seconds: float | None, late: Callable[[], str], *needs: str
    ) -> None:
        """`late` gives the fix for a step that runs out of time. Only cancellation is raised."""
        started = time.monotonic()

        def end(outcome: Outcome, text: str) -> None:
            self.add(name, outcome, text, time.monotonic() - started)

        if missing := [one for one in needs if not self.passed(one)]:
            end("skipped", f'It needs the step "{missing[0]}".')
            return
        try:
            async with asyncio.timeout(seconds):
                text = await work()
        except asyncio.CancelledError:
            end("failed", "Interrupted.")
            raise
        except TimeoutError:
            end("failed", f"Not done within {time.monotonic() - started:.0f} s. {late()}")
        except (StepError, ConfigError, ModelError) as error:
            end("failed", str(error))
        except StorageError:  # its text can name a user or a host
            end("failed", "The database cannot be used. `nodbot check` says why.")
        except Exception as error:  # its text can quote what someone wrote
            end("failed", f"An unexpected {type(error).__name__}. Please report this as a bug.")
        else:
            end("ok", text)
