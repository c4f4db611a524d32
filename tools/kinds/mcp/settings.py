"""A server's table, and the settings that follow from it for each of its tools."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from tools.settings import Effect, ToolSettings

_OF_ONE_TOOL = ("kind", "title", "description", "effect", "parameters", "definition", "card", "receipt", "preview")


class Settings(ToolSettings):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    connection: str | None = None
    headers: dict[str, str] = {}
    start_seconds: PositiveFloat = 60
    include: list[str] | None = None
    read: list[str] = []
    trust_hints: bool = False
    tools: dict[str, ToolSettings] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.command, self.url, self.connection].count(None) != 2:
            raise ValueError("needs exactly one of command (a program to start), url and connection.")
        for key in ("headers",) if self.command else ("args", "env"):
            if getattr(self, key):
                raise ValueError(
                    f"has {key}, which is for a server {'at a url' if self.command else 'with a command'}."
                )
        for key in _OF_ONE_TOOL:
            if key in self.model_fields_set:
                raise ValueError(f"has {key}, which suits one tool only; put it under tools.<name> in this table.")
        for name in self.read:
            if name in self.tools and self.tools[name].effect is Effect.WRITE:
                raise ValueError(f'lists "{name}" in read, and also says that it is a write; remove one.')
        return self

    def for_tool(self, name: str, *, hinted_read: bool = False) -> ToolSettings:
        own = self.tools.get(name) or ToolSettings()
        reads = name in self.read or (self.trust_hints and hinted_read)
        effect = own.effect or (Effect.READ if reads else Effect.WRITE)
        return self.passed_to(own, effect)
