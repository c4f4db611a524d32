"""From the [model] table and the environment to a model. Nothing here touches the network or loads an SDK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from bot.models.adapter import Adapter
from bot.models.address import Address, address_problem
from bot.models.anthropic import AnthropicAdapter
from bot.models.chat import ChatAdapter
from bot.models.endpoint import Endpoint
from bot.models.fallback import WithFallback
from bot.models.local import LocalModel
from bot.models.protocol import Model
from bot.models.remote import RemoteModel
from bot.models.responses import ResponsesAdapter
from bot.models.settings import ModelSettings
from tools.mistakes import mistake
from tools.network import Network


@dataclass(frozen=True)
class _Vendor:
    url: str
    url_variable: str
    key_variable: str

    def serves(self, url: str) -> bool:
        """Also true of its regional hosts, such as eu.api.openai.com."""
        return f".{urlsplit(url).hostname}".endswith(f".{urlsplit(self.url).hostname}")


_OPENAI = _Vendor("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
_ANTHROPIC = _Vendor("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")
_ADAPTERS: dict[str, type[Adapter]] = {
    "chat": ChatAdapter,
    "responses": ResponsesAdapter,
    "anthropic": AnthropicAdapter,
}


def open_model(
    settings: ModelSettings, environment: Mapping[str, str], folder: Path, hide: Callable[[str], str]
) -> Model:
    """`hide` replaces the secrets in a text. The text of each ModelError that the model raises has been through it."""
    return _Opener(environment, folder, hide).open(settings, "model")


@dataclass
class _Opener:
    environment: Mapping[str, str]
    folder: Path
    hide: Callable[[str], str]
    key_owners: dict[str, str] = field(default_factory=dict)  # variable → the one server that may be sent its key

    def open(self, settings: ModelSettings, table: str) -> Model:
        if settings.api == "local":
            model: Model = LocalModel(settings, self.folder, table, self.hide, self.environment)
        else:
            model = self._remote(settings, table)
        if settings.fallback:
            return WithFallback(model, self.open(settings.fallback, f"{table}.fallback"))
        return model

    def _remote(self, settings: ModelSettings, table: str) -> Model:
        vendor = _ANTHROPIC if settings.api == "anthropic" else _OPENAI
        address = self._address(vendor, settings.base_url)
        url = address.root
        key, key_source = self._key(vendor, url, settings, table)
        is_responses = vendor.serves(url) or (address.api_version and address.method == "responses")
        api = settings.api or ("responses" if is_responses else "chat")
        adapter = _ADAPTERS[api](settings, origin=f"{api} {url.partition('://')[2]} {settings.name}")
        endpoint = Endpoint(address, key, Network.of(self.environment), anthropic=vendor is _ANTHROPIC)
        return RemoteModel(
            settings, adapter, endpoint, table, key_source, self.hide, may_truncate=not vendor.serves(url)
        )

    def _address(self, vendor: _Vendor, configured: str | None = None) -> Address:
        url = (configured or self.environment.get(vendor.url_variable, "")).strip() or vendor.url
        if problem := address_problem(url):
            raise mistake(vendor.url_variable, problem)
        address = Address.of(url)
        return replace(address, root=address.root.removesuffix("/v1")) if vendor is _ANTHROPIC else address

    def _key(self, vendor: _Vendor, url: str, settings: ModelSettings, table: str) -> tuple[str, str]:
        """The key, and where the operator sets it."""
        key, source = settings.api_key or "", f"{table}.api_key"
        if settings.api_key is None and self._owns_variable(vendor, url, first=table == "model"):
            key, source = self.environment.get(vendor.key_variable, ""), vendor.key_variable
        key = key.strip()
        if not key and vendor.serves(url):
            place = "in .env beside the config" if source == vendor.key_variable else "there"
            raise mistake(source, f"is not set; put your key for {urlsplit(url).hostname} {place}.")
        if not (key.isascii() and key.isprintable()):
            raise mistake(source, "holds a character that no key has; copy the key again.")
        return key, source

    def _owns_variable(self, vendor: _Vendor, url: str, *, first: bool) -> bool:
        """A fallback on another server must never be sent the first model's key."""
        owner = self.key_owners.setdefault(vendor.key_variable, url if first else self._address(vendor).root)
        return urlsplit(owner)[:2] == urlsplit(url)[:2]
