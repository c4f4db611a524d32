"""Speech to text, through an OpenAI-compatible endpoint."""

import re
from collections.abc import Mapping
from dataclasses import replace

from bot.models import billing
from bot.models.address import Address
from bot.models.audio import as_upload
from bot.models.protocol import Failure, ModelError
from bot.models.settings import ModelSettings, VoiceSettings
from tools.network import Network

_SECONDS = 60
_TOKENS_PER_SECOND = 10  # what speech counts for, where the provider gives no tokens
_MOST_BYTES_PER_SECOND = 40_000  # 320 kbit/s


def _endpoint(voice: VoiceSettings, model: ModelSettings, environment: Mapping[str, str]) -> tuple[Address, str]:
    """Unless [voice] names a server, speech goes only where the conversation already goes, with that server's key."""
    if voice.base_url:
        return Address.of(voice.base_url), voice.api_key or ""
    if model.api in ("anthropic", "local"):
        raise ModelError(Failure.REQUEST, f'api = "{model.api}" has no transcription; set base_url under [voice].')
    address = Address.of(model.base_url or environment.get("OPENAI_BASE_URL") or "https://api.openai.com/v1")
    if address.api_version and not address.root.endswith("/v1"):  # Azure's dated versions name the model in the path
        resource = re.sub(r"/deployments/[^/]+$", "", address.root)
        address = replace(address, root=f"{resource}/deployments/{voice.name}")
    return address, voice.api_key or model.api_key or environment.get("OPENAI_API_KEY", "")


async def transcribe(
    voice: VoiceSettings, model: ModelSettings, environment: Mapping[str, str], kind: str, audio: bytes, seconds: int
) -> str:
    """`kind` and `seconds` are the format and length that the sender claims, so the content is looked at too."""
    import openai

    address, key = _endpoint(voice, model, environment)
    key = key.strip()
    http = openai.DefaultAsyncHttpxClient(timeout=_SECONDS, **Network.of(environment).httpx_options(address.root))
    tokens = max(seconds, len(audio) // _MOST_BYTES_PER_SECOND, 1) * _TOKENS_PER_SECOND
    try:
        async with openai.AsyncOpenAI(
            base_url=address.root,
            api_key=key or "none",
            http_client=http,
            default_query=address.query,
            default_headers=address.key_headers(key),
        ) as client:
            transcript = await client.audio.transcriptions.create(model=voice.name, file=as_upload(audio, kind))
        tokens = _reported_tokens(getattr(transcript, "usage", None)) or tokens
    except openai.OpenAIError as error:
        if not isinstance(error, openai.APITimeoutError):
            tokens = 0
        status = f"HTTP {error.status_code}" if isinstance(error, openai.APIStatusError) else type(error).__name__
        fix = "Check name, base_url and api_key under [voice], or set enabled = false there."
        raise ModelError(Failure.UNAVAILABLE, f"the transcription server failed ({status}). {fix}") from None
    finally:
        billing.add(tokens)
    return str(getattr(transcript, "text", transcript) or "").strip()


def _reported_tokens(usage: object) -> int:
    for name, weight in (("total_tokens", 1), ("seconds", _TOKENS_PER_SECOND)):
        if isinstance(count := getattr(usage, name, None), int | float):
            return round(count * weight)
    return 0
