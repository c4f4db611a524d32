"""Small real models as GGUF files. Too weak for a business, but real models on a real server."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from bot.models import published
from bot.models.published import PublishedModel
from tests.support.needs import need


@dataclass(frozen=True)
class Source:
    model: PublishedModel
    template: Path | None  # None is the model's own
    context_tokens: int
    max_output_tokens: int

    @property
    def repository(self):
        return self.model.repository


# SmolLM2's own template leaves tools out, and it calls one only after examples. The other two are trained to call them.
SMOLLM = Source(
    PublishedModel("HuggingFaceTB/SmolLM2-135M-Instruct", "llama", "smollm", own_template=False),
    Path(__file__).with_suffix(".jinja"),
    2000,
    64,
)
GRANITE = Source(published.GRANITE, None, 8000, 200)
# A download of 6 GB. Our template offers the tools in the usual way, and turns thinking off.
SMOLLM3 = Source(
    PublishedModel("HuggingFaceTB/SmolLM3-3B", "smollm3", "smaug-bpe", "Q4_0", shards=2, own_template=False),
    Path(__file__).with_name("smollm3.jinja"),
    8000,
    200,
)


@dataclass(frozen=True)
class RealModel:
    gguf: Path
    source: Source

    @property
    def settings(self):
        """The [model] table. Greedy, so that a run can be repeated."""
        return {
            "api": "local",
            "name": str(self.gguf),
            **({"chat_template": str(self.source.template)} if self.source.template else {}),
            "context_tokens": self.source.context_tokens,
            "max_output_tokens": self.source.max_output_tokens,
            "extra_body": {"temperature": 0},
        }

    @property
    def toml(self):
        lines = [f"{key} = {json.dumps(value)}" for key, value in self.settings.items() if key != "extra_body"]
        return "\n".join(["[model]", *lines, "extra_body.temperature = 0", ""])


def real_model(source=SMOLLM):
    """Call it from a test marked `integration`."""
    wanted = os.environ.get("CI") or os.environ.get("NODBOT_TEST_REAL_MODEL")
    need(wanted, f"`make integration` downloads {source.repository} and tests on it")
    try:
        return RealModel(source.model.fetch(), source)
    except Exception as error:  # the hub's client has many kinds, and changes them
        need(False, f"{source.repository} cannot be downloaded: {error}")
