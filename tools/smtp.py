"""Sends plain text and files by mail. Beyond loopback, nothing goes without TLS and a verified certificate."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from email import policy
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid, parseaddr
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException, SMTPResponseException
from yarl import URL

from tools.contract import ToolContext
from tools.errors import Broke, Refused
from tools.files import Upload
from tools.masking import masked
from tools.mistakes import ConfigError, Mistake, mistake, parse_table
from tools.network import Network, is_loopback

if TYPE_CHECKING:
    from tools.kinds.http.oauth import OAuth

# Without %, ! and quotes, by which one address can be relayed to another.
_ADDRESS = re.compile(r"[\w+'-]+(?:\.[\w+'-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*", re.ASCII)
_PORTS = {"smtp": 587, "smtps": 465}
_SEVEN_BIT = policy.SMTP.clone(cte_type="7bit")


def is_address(text: str) -> bool:
    """One bare address, with no name."""
    return len(text) <= 254 and bool(_ADDRESS.fullmatch(text))


def check_subject(subject: str) -> None:
    if subject.splitlines() not in ([], [subject]):
        raise Refused("The subject must be one line.")
    if re.search(r"=\?.*\?[BQ]\?", subject, re.IGNORECASE):  # mail programs would show other words than these
        raise Refused("The subject must be plain text, not an encoded header.")


@dataclass(frozen=True)
class Mailer:
    host: str
    port: int
    sender: str
    sender_name: str = ""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    tls_from_start: bool = False
    tls_required: bool = True
    oauth: "OAuth | None" = None  # in place of a password
    network: Network = field(default_factory=Network)

    @classmethod
    def from_connection(cls, connection: Mapping[str, Any], context: ToolContext) -> Self:
        """Reads `url`, `user`, `password`, `auth` and `from`. The keys of a ConfigError are relative to that table."""
        try:
            url = urlsplit(str(connection.get("url", "")))
            default_port = _PORTS[url.scheme]
            if not url.hostname or url.path.strip("/") or url.query or url.fragment:
                raise ValueError
            port = url.port or default_port
        except (KeyError, ValueError):
            fix = "smtp://host:587 or smtps://host:465; a password with signs in it goes in user and password."
            raise mistake("url", f"must be like {fix}") from None
        user = str(connection.get("user") or unquote(url.username or ""))
        password = str(connection.get("password") or unquote(url.password or ""))
        oauth = _oauth(connection["auth"], context) if "auth" in connection else None
        if oauth and password:
            raise mistake("password", "is not used with auth; remove one of the two.")
        if oauth and not user:
            raise mistake("user", "is missing; give the address of the mailbox that auth signs in to.")
        if not oauth and bool(user) != bool(password):
            raise mistake("password" if user else "user", "is missing; a login needs both user and password.")
        name, sender = parseaddr(str(connection.get("from") or user))
        if not is_address(sender):
            raise mistake("from", 'must be the address that mail comes from, such as "Acme Tea <bot@example.com>".')
        secure = url.scheme == "smtps"
        required = secure or not is_loopback(url.hostname)
        network = Network.of(context.environment)
        return cls(url.hostname, port, sender, name, user or None, password or None, secure, required, oauth, network)

    async def send(
        self,
        to: Sequence[str],
        subject: str,
        body: str,
        *,
        files: Sequence[Upload] = (),
        message_id: str | None = None,
        seconds: float = 30,
    ) -> None:
        """Refused: nobody got it. Broke: the server may have taken it. `seconds` is for each step."""
        message = await asyncio.to_thread(self._compose, to, subject, body, files, message_id)
        async with self._session(seconds) as smtp:
            await smtp.mail(self.sender)
            for address in to:
                try:
                    await smtp.rcpt(address)
                except SMTPResponseException as error:
                    raise Refused(f"The mail server does not accept {address}.", self._detail(error)) from None
            try:
                await smtp.data(message)
            except (SMTPException, OSError) as error:
                if isinstance(error, SMTPResponseException) and error.code >= 400:
                    raise Refused("The mail server turned the message down.", self._detail(error)) from None
                raise Broke("The mail server did not say whether it took the message.", self._detail(error)) from None

    async def probe(self) -> None:
        """Connect and log in, sending nothing."""
        async with self._session(10) as smtp:
            await smtp.noop()

    @asynccontextmanager
    async def _session(self, seconds: float) -> AsyncIterator[SMTP]:
        try:
            with closing(await self._signed_in(seconds)) as smtp:
                yield smtp
                with suppress(SMTPException, OSError):
                    await smtp.quit(timeout=2)
        except (SMTPException, OSError) as error:
            raise Refused("The mail could not be sent.", self._detail(error)) from None

    async def _signed_in(self, seconds: float) -> SMTP:
        if not self.oauth:
            return await self._connect(seconds)
        token = await self.oauth.token()
        try:
            return await self._connect(seconds, token)
        except SMTPAuthenticationError:  # a token can be revoked before it expires
            return await self._connect(seconds, await self.oauth.token(rejected=token))

    async def _connect(self, seconds: float, token: str = "") -> SMTP:
        async def access_token() -> str:
            return token

        network = self.network
        url = URL.build(scheme="smtps" if self.tls_from_start else "smtp", host=self.host, port=self.port)
        tunnel = await network.tunnel(url, seconds)
        smtp = SMTP(
            hostname=self.host,
            port=None if tunnel else self.port,
            sock=tunnel,
            username=self.user,
            password=self.password,
            oauth_token_generator=access_token if token else None,
            local_hostname=self.sender.partition("@")[2],
            timeout=seconds,
            use_tls=self.tls_from_start,
            start_tls=False if self.tls_from_start else self.tls_required or None,  # None: where it is offered
            validate_certs=self.tls_required,
            tls_context=network.certificates() if self.tls_required and network.has_own_certificates else None,
        )
        await smtp.connect()
        return smtp

    def _compose(
        self, to: Sequence[str], subject: str, body: str, files: Sequence[Upload], message_id: str | None
    ) -> bytes:
        if not to or not all(map(is_address, to)):
            raise Refused("That is not an email address.")
        check_subject(subject)
        domain = self.sender.partition("@")[2]
        message = EmailMessage(_SEVEN_BIT)
        message["From"] = formataddr((self.sender_name, self.sender))
        message["To"] = ", ".join(to)
        message["Subject"] = subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = f"<{message_id}@{domain}>" if message_id else make_msgid(domain=domain)
        message.set_content(body)
        for file in files:
            main, _, sub = file.content_type.partition("/")
            if main in ("multipart", "message"):  # they would be read as a part of this mail, not as a file
                main, sub = "application", "octet-stream"
            message.add_attachment(file.content, maintype=main, subtype=sub, filename=file.name)
        return message.as_bytes()

    def _detail(self, error: Exception) -> str:
        return masked(f"{type(error).__name__}: {error}", [self.password])


def _oauth(auth: Any, context: ToolContext) -> "OAuth":
    from tools.kinds.http.oauth import OAuth, OAuthSettings

    if not isinstance(auth, dict) or auth.get("type") != "oauth2":
        raise mistake("auth", 'must have type = "oauth2"; a password goes in user and password.')
    try:
        settings = parse_table(OAuthSettings, {name: value for name, value in auth.items() if name != "type"})
        return context.shared((OAuth, settings.model_dump_json()), lambda: OAuth(settings, context))
    except ConfigError as error:
        raise ConfigError(*(Mistake(f"auth.{one.key}", one.problem) for one in error.mistakes)) from None
