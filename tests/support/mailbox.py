"""An SMTP server on loopback that keeps what it is sent."""

import asyncio
import email
import email.policy
from contextlib import asynccontextmanager

from aiosmtpd.smtp import SMTP


class Mailbox:
    """Refuses the recipient nobody@…, and a message with the word SPAM. It hangs up after taking one with CUT."""

    def __init__(self):
        self.port = 0
        self.envelopes = []

    @property
    def messages(self):
        return [email.message_from_bytes(one.content, policy=email.policy.default) for one in self.envelopes]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if b"SPAM" in envelope.content:
            return "554 Spam"
        self.envelopes.append(envelope)
        if b"CUT" in envelope.content:
            server.transport.abort()
        return "250 OK"


@asynccontextmanager
async def serving_mail(ssl=None, **options):
    mailbox, loop = Mailbox(), asyncio.get_running_loop()
    server = await loop.create_server(lambda: SMTP(mailbox, hostname="test", **options), "127.0.0.1", 0, ssl=ssl)
    mailbox.port = server.sockets[0].getsockname()[1]
    try:
        yield mailbox
    finally:
        server.close()
