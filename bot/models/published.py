"""A model as its publisher offers it on Hugging Face: downloaded as safetensors, and kept as one GGUF file."""

import io
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from bot.models.cache import cache_folder, made_once

Stage = Literal["Downloading", "Converting"]
Progress = Callable[[Stage, float], None]  # the part of the stage that is done, up to 1

_ROOM = 1.6  # the download and the file made from it, as a multiple of the download


@dataclass(frozen=True)
class PublishedModel:
    repository: str
    architecture: str  # llama.cpp's names for the network, and for the way that it splits text
    pre_tokenizer: str
    quantization: str = "Q8_0"
    shards: int = 1
    own_template: bool = True

    @property
    def path(self) -> Path:
        return cache_folder() / f"{self.repository.partition('/')[2]}-{self.quantization}.gguf".lower()

    def fetch(self, progress: Progress = lambda _stage, _part: None) -> Path:
        """Needs no network once it has succeeded. A failure or an interruption leaves nothing behind."""
        return made_once(self.path, partial(self._make, progress))

    def _make(self, progress: Progress, target: Path) -> None:
        from bot.models.conversion import convert

        self._download(target.parent, partial(progress, "Downloading"))
        converted = partial(progress, "Converting")
        converted(0)
        convert(target.parent, target, self.architecture, self.pre_tokenizer, self.quantization, converted)
        with target.open("r+b") as file:  # or a power cut could leave a part of it under the final name
            os.fsync(file.fileno())

    def _download(self, folder: Path, done: Callable[[float], None]) -> None:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from tqdm import tqdm

        shards = [f"model-{number:05}-of-{self.shards:05}.safetensors" for number in range(1, self.shards + 1)]
        weights = shards if self.shards > 1 else ["model.safetensors"]
        sizes = {name: get_hf_file_metadata(hf_hub_url(self.repository, name)).size or 1 for name in weights}
        total, finished, furthest = sum(sizes.values()), 0, 0
        if shutil.disk_usage(folder).free < total * _ROOM:
            raise OSError(f"{self.path.parent} needs {total * _ROOM / 1e9:.1f} GB of free space")

        class Bar(tqdm):  # type: ignore[misc]
            """The hub's client reports progress only to bars, and may keep two for one file."""

            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"file": io.StringIO(), "disable": False})

            def display(self, *_args: Any, **_options: Any) -> None:
                nonlocal furthest
                if finished + self.n > furthest:
                    furthest = finished + self.n
                    done(min(furthest / total, 1))

        small = ["config.json", "tokenizer.json", *["chat_template.jinja"] * self.own_template]
        for name in [*weights, *small]:
            hf_hub_download(self.repository, name, local_dir=folder, tqdm_class=Bar)
            finished += sizes.get(name, 0)


GRANITE = PublishedModel("ibm-granite/granite-4.0-350m", "granite", "dbrx")
