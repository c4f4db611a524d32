import ssl
from dataclasses import replace

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.support.mailbox import serving_mail
from tests.support.toolbox import build, run
from tools.contract import ToolContext
from tools.errors import Broke, Refused
from tools.mistakes import ConfigError
from tools.smtp import Mailer

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture
async def mailbox():
    async with serving_mail() as mailbox:
        yield mailbox


def tool(folder, port, *lines, allowed='["example.com", "Boss@example.org"]'):
    connection = f'[connections.mail]\nurl = "smtp://127.0.0.1:{port}"\nfrom = "茶店 <bot@example.com>"'
    return build(
        "\n".join([connection, '[tools.t]\nkind = "email"\nconnection = "mail"', f"allowed = {allowed}", *lines]),
        folder,
    )


async def test_a_mail_arrives_as_written(mailbox, tmp_path):
    toolbox, body = tool(tmp_path, mailbox.port), "你好\n.\nBcc: x@example.net\n" + "long " * 400
    assert toolbox.tools["t"].effect == "write"
    await toolbox.tools["t"].action.probe()
    result = await run(toolbox, "t", "c1", to="a@EXAMPLE.com, boss@example.org", subject="订单 7", body=body)
    assert result["sent_to"] == mailbox.envelopes[0].rcpt_tos == ["a@EXAMPLE.com", "boss@example.org"]
    [message] = mailbox.messages
    assert (message["From"], message["Subject"]) == ("茶店 <bot@example.com>", "订单 7")
    assert message["Message-ID"] == "<c1@example.com>"
    assert message.get_content().splitlines() == body.splitlines()


@pytest.mark.parametrize(
    "change",
    [
        {"to": "a@example.net"},
        {"to": "other@example.org"},
        {"to": "a@notexample.com"},
        {"to": "a@example.com.example.net"},
        {"to": "a@example.com, b@example.net"},
        {"to": "a@example.com <b@example.net>"},
        {"to": "b%example.net@example.com"},
        {"to": "a@example.com\r\nBcc: b@example.net"},
        {"to": ""},
        {"subject": "Hi\nBcc: b@example.net"},
        {"subject": "=?utf-8?q?other_words?="},
    ],
)
async def test_nothing_reaches_another_recipient_or_header(mailbox, tmp_path, change):
    toolbox, values = tool(tmp_path, mailbox.port), {"to": "a@example.com", "subject": "Hi", "body": "Hi"} | change
    with pytest.raises(Refused):
        toolbox.tools["t"].action.check(values)
    with pytest.raises(Refused):
        await run(toolbox, "t", **values)
    assert not mailbox.envelopes


async def test_a_rejection_is_refused_and_a_cut_after_the_message_is_unknown(mailbox, tmp_path):
    toolbox = tool(tmp_path, mailbox.port)
    with pytest.raises(Refused, match="does not accept nobody"):
        await run(toolbox, "t", to="a@example.com, nobody@example.com", subject="Hi", body="Hi")
    with pytest.raises(Refused, match="turned the message down"):
        await run(toolbox, "t", to="a@example.com", subject="Hi", body="SPAM")
    assert not mailbox.envelopes
    with pytest.raises(Broke):
        await run(toolbox, "t", to="a@example.com", subject="Hi", body="CUT")
    assert len(mailbox.envelopes) == 1


async def test_the_operator_may_fix_parts_and_mail_the_caller(mailbox, tmp_path):
    lines = ['bind.to = "user.email"', 'subject = "Order {order}"', 'parameters.order = { type = "string" }']
    toolbox = tool(tmp_path, mailbox.port, *lines, allowed='["*"]')
    assert set(toolbox.tools["t"].schema["required"]) == {"order", "body"}
    await run(toolbox, "t", to="me@example.net", order="7", body="Hi")
    assert (mailbox.messages[0]["To"], mailbox.messages[0]["Subject"]) == ("me@example.net", "Order 7")


@pytest.mark.parametrize(
    ("allowed", "line", "words"),
    [
        ("[]", "", "allowed"),
        ('["*"]', "", "no one chooses"),
        ('["*.example.com"]', "", "list addresses"),
        ('["example.com"]', 'effect = "read"', "can only write"),
        ('["example.com"]', 'to = "a@example.net"', "can never be used"),
        ('["example.com"]', 'subject = "{order}"', 'lacks "order"'),
        ('["example.com"]', 'from = "Acme"', "from must be the address"),
    ],
)
def test_a_mistake_is_explained(tmp_path, allowed, line, words):
    with pytest.raises(ConfigError, match=words):
        tool(tmp_path, 25, line, allowed=allowed)


def test_tls_is_required_except_on_loopback(tmp_path):
    def mailer(url):
        return Mailer.from_connection({"url": url, "from": "bot@example.com"}, ToolContext(tmp_path))

    assert [mailer(f"smtp://{host}").tls_required for host in ("localhost", "127.0.0.1", "[::1]")] == [False] * 3
    assert mailer("smtp://127.0.0.1.example.com").tls_required
    assert "hunter22" not in repr(mailer("smtps://bot:hunter22@mail.example.com"))


async def test_a_server_without_tls_gets_nothing_where_tls_is_required(mailbox):
    mailer = Mailer("127.0.0.1", mailbox.port, "bot@example.com", tls_required=True)
    with pytest.raises(Refused) as refused:
        await mailer.send(["a@example.com"], "Hi", "Hi")
    assert "STARTTLS" in refused.value.detail


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
async def test_the_certificate_is_verified_before_the_login(scheme, tmp_path, monkeypatch):
    authority, context, logins = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)

    def authenticator(server, session, envelope, mechanism, login):
        logins.append(login)
        return AuthResult(success=login.password == b"p@ss/word", handled=False)

    tls = {"tls_context": context} if scheme == "smtp" else {"ssl": context, "auth_require_tls": False}
    async with serving_mail(authenticator=authenticator, auth_required=True, **tls) as mailbox:
        url = f"{scheme}://bot%40example.com:p%40ss%2Fword@127.0.0.1:{mailbox.port}"
        mailer = replace(Mailer.from_connection({"url": url}, ToolContext(tmp_path)), tls_required=True)
        with pytest.raises(Refused) as refused:
            await mailer.send(["a@example.com"], "Hi", "Hi")
        assert "CERTIFICATE_VERIFY_FAILED" in refused.value.detail
        assert not logins
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        with pytest.raises(Refused) as refused:
            await replace(mailer, password="wrong").probe()
        assert "535" in refused.value.detail
        await mailer.send(["a@example.com"], "Hi", "Hi")
    assert mailbox.envelopes[0].mail_from == "bot@example.com"
