"""Finds a local model's weights: a GGUF file, or one on Hugging Face named as `owner/repository:QUANTIZATION`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>[\w./-]+))?")
_USUAL_QUANTIZATION = "Q4_K_M"
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


class UnusableWeights(Exception):
    """Its text completes a sentence that starts "model.name"."""


@dataclass(frozen=True)
class HubFile:
    repository: str
    choice: str | None  # a quantization or a file's name

    def download(self) -> Path:
        """Shows a progress bar. What is already downloaded needs no network."""
        from huggingface_hub import hf_hub_download, list_repo_files

        try:
            if found := self._downloaded():
                return found
            parts = self.choose(list_repo_files(self.repository))
            # The first part is downloaded last, so finding it later proves that the download finished.
            return [Path(hf_hub_download(self.repository, part)) for part in reversed(parts)][-1]
        except UnusableWeights:
            raise
        except Exception as error:  # the hub's client passes on whatever its transports raise
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            fix = "Check the name and the connection, set HF_TOKEN for a gated model, or name a .gguf file."
            raise UnusableWeights(f"could not be downloaded from Hugging Face ({cause}). {fix}") from None

    def choose(self, files: list[str]) -> list[str]:
        """One model's file, or its parts in order."""
        weights = sorted(name for name in files if name.endswith(".gguf") and "mmproj" not in name)
        models = sorted({_PART.sub("", name) for name in weights}, key=len)
        if not models:
            raise UnusableWeights(
                f"names {self.repository}, which has no GGUF file; look for one whose name ends in -GGUF."
            )
        wanted = re.escape((self.choice or _USUAL_QUANTIZATION).removesuffix(".gguf"))
        matching = [name for name in models if re.search(rf"(^|[-./]){wanted}\.gguf$", name, re.IGNORECASE)]
        if not matching and (self.choice or len(models) > 1):
            raise UnusableWeights(
                f'matches no file; write it as "{self.repository}:FILE", with one of: {", ".join(models)}.'
            )
        return [name for name in weights if _PART.sub("", name) == (matching or models)[0]]

    def _downloaded(self) -> Path | None:
        from huggingface_hub.constants import HF_HUB_CACHE

        snapshots = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}", "snapshots")
        for snapshot in snapshots.glob("*"):
            with suppress(UnusableWeights):
                parts = self.choose([path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*.gguf")])
                if not _PART.search(parts[0]) or "-00001-of-" in parts[0]:
                    return snapshot / parts[0]
        return None


def find_weights(name: str, folder: Path) -> Path | HubFile:
    path = folder / Path(name).expanduser()
    hub = _HUB_NAME.fullmatch(name)
    if hub and not path.is_file() and not hub["repository"].endswith(".gguf"):
        return HubFile(hub["repository"], hub["choice"])
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path
        problem = "is not a GGUF file"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    raise UnusableWeights(
        f'names {path}, which {problem}; give a .gguf file, or a Hugging Face name like "owner/model-GGUF".'
    )
