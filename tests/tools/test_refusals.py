"""A write is done only if its answer shows no failure."""

import json
import sys

import pytest
from aiohttp import web

from bot.config.secrets import Secrets
from bot.gate.results import shape
from tests.support.toolbox import opened, run
from tests.support.web import serving, status
from tools.errors import Broke, Refused

READ = 'effect = "read"\n'
LOGIN = '<!DOCTYPE html><html><form><input type="password"></form></html>'
SOAP = '<s:Envelope xmlns:s="urn:s"><s:Body><s:Fault><faultcode>s:{}</faultcode><faultstring>No.</faultstring>'
SOAP += "</s:Fault></s:Body></s:Envelope>"


async def outcome_of(config, folder, **values):
    async with opened(f'[tools.it]\ndescription = "It."\n{config}', folder) as box:
        try:
            returned = await run(box, "it", **values)
            facts = {"user": {"telegram_id": 1}, "args": values}
            return "done", shape(box.tools["it"], returned, facts, Secrets({}, {})).content
        except (Refused, Broke) as error:
            return "failed" if isinstance(error, Refused) else "unknown", error.message


@pytest.fixture
def answered(tmp_path):
    async def call(answer, lines="", **values):
        reply = web.Response(text=answer) if isinstance(answer, str) else answer
        async with serving(lambda seen: reply) as server:
            return await outcome_of(
                f'kind = "http"\nmethod = "POST"\nurl = "{server.url}"\n{lines}', tmp_path, **values
            )

    return call


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"success": False, "error": "card declined"}, "card declined"),
        ({"ok": False}, ""),
        ({"Success": "false", "Message": "No."}, "No."),
        ({"status": "error", "message": "No."}, "No."),
        ({"errors": [{"detail": "No."}]}, "No."),
        ({"errors": {"amount": ["too high"]}}, ""),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "No."}}, "No."),
        ({"jsonrpc": "2.0", "id": 1, "result": {"success": False, "message": "No."}}, "No."),
        ({"errcode": 40001, "errmsg": "invalid credential"}, "invalid credential"),
        ({"code": 1002, "msg": "余额不足", "data": None}, "余额不足"),
        ({"code": "rest_cannot_edit", "message": "No.", "data": {"status": 403}}, "No."),
        ({"return_code": "SUCCESS", "return_msg": "OK", "result_code": "FAIL", "err_code_des": "No."}, "No."),
        ({"error_response": {"code": 15, "msg": "Remote service error", "sub_msg": "No."}}, "No."),
        ({"alipay_trade_refund_response": {"code": "40004", "msg": "Business Failed", "sub_msg": "No."}}, "No."),
        ({"Response": {"Error": {"Code": "InvalidParameter", "Message": "No."}, "RequestId": "a"}}, "No."),
        ({"data": {"refundOrder": {"errorCode": "REFUND_AMOUNT_ERROR", "message": "No."}}}, "No."),
        ([{"success": False, "errors": ["No."]}], "No."),
        ("<xml><return_code><![CDATA[FAIL]]></return_code><return_msg>No.</return_msg></xml>", "No."),
        ({"type": "error", "message": "No."}, "No."),
        ({"status": "unsuccessful", "errorText": "No."}, "No."),
        ("ACK=Failure&MESSAGE=No.", "No."),
        (SOAP.format("Client"), "No."),
    ],
)
async def test_a_refusal_inside_a_200_is_a_failure_with_its_reason(answered, answer, reason):
    outcome, message = await answered(answer)
    assert outcome == "failed" and message.endswith(reason)


@pytest.mark.parametrize(
    "answer",
    [
        LOGIN,
        '<br /><b>Warning</b>: oops {"ok": true}',
        '{"refund": {"id": 1',
        "ERROR: no such order",
        False,
        {"success": False, "error": "Gateway timeout"},
        {"errcode": -1, "errmsg": "busy"},
        {"return_code": "SUCCESS", "result_code": "FAIL", "err_code": "SYSTEMERROR"},
        {"alipay_trade_pay_response": {"code": "10003", "msg": "order success pay inprocess"}},
        {"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "No."}},
        {"code": 1, "msg": "退款已提交"},
        {"code": 0, "msg": "余额不足"},
        {"message": "Unauthorized"},
        {"code": "E1001", "message": "Ask the bank"},
        {"status": 0, "info": "INVALID_USER_KEY"},
        {"ok": True, "failed": [{"id": 1}]},
        {"refunded": False},
        {"redirect": "/login"},
        {"code": 400, "message": "Order was updated by another user"},
        {"code": 409, "msg": "订单已创建成功"},
        {"code": -1},
        {"message": "Something went wrong"},
        {"message": "Error: the order was created elsewhere"},
        {"approved": False, "reason": "Limit"},
        {"id": 7, "success": 0},
        "Service Unavailable",
        {"id": "re_1", "status": "failed"},
        {"imported": 9, "errors": ["Row 10 is wrong."]},
        {"results": [{"success": True}, {"success": False}]},
        SOAP.format("Server"),
    ],
)
async def test_an_answer_that_leaves_doubt_is_unknown(answered, answer):
    assert (await answered(answer))[0] == "unknown"


@pytest.mark.parametrize(
    "answer",
    [
        *({"error": nothing, "reference": "R1"} for nothing in (None, False, "", 0, "none", {}, {"code": 0})),
        {"errors": []},
        {"errcode": 0, "errmsg": "ok"},
        {"code": 200, "message": "Refund sent"},
        {"code": "SUCCESS"},
        {"code": 1, "msg": "success"},
        {"code": 0, "msg": "", "data": {"code": 481516, "message": "Not for resale"}},
        {"alipay_trade_refund_response": {"code": "10000", "msg": "Success"}},
        {"jsonrpc": "2.0", "id": 1, "result": 7},
        {"code": "SAVE10", "percent": 10},
        {"id": 3, "code": 404, "message": "Payment failed"},
        {"ticket": {"number": 3, "message": "Error on the pay page"}},
        {"status": "cancelled", "reason": "Out of stock"},
        {"status": "expired"},
        {"code": "404", "title": "Room"},
        {"id": 3, "status": False},
        {"id": 3, "status": "queued", "succeeded": 0},
        {"status": 1, "message": "Order placed"},
        {"message": "Cancelled. You will not be charged."},
        {"message": "Cancelled; no further action required"},
        {"error": False, "message": "It had not shipped, so it is cancelled"},
        {"error": {"code": 0, "message": "Request completed"}},
        "OK",
        "Failed: 0, sent: 3",
        '{"a": 1}\n{"a": 2}',
        "<xml><return_code>SUCCESS</return_code><result_code>SUCCESS</result_code></xml>",
    ],
)
async def test_no_error_and_a_record_that_holds_such_words_stay_done(answered, answer):
    assert (await answered(answer))[0] == "done"


async def test_a_state_that_the_write_asked_for_is_no_failure(answered):
    assert (await answered({"id": 1, "status": "failed"}, 'json.status = "failed"'))[0] == "done"
    assert (await answered({"id": 1, "status": "rejected"}, 'title = "Reject a request"'))[0] == "done"
    assert (await answered({"id": 1, "status": "rejected"}))[0] == "unknown"
    assert (await answered({"message": "Request rejected"}, 'title = "Reject a request"'))[0] == "done"


@pytest.mark.parametrize(("title", "state"), [("Refund", "refused"), ("Identify", "denied")])
async def test_a_name_that_only_resembles_a_refusal_does_not_ask_for_one(answered, title, state):
    assert (await answered({"status": state}, f'title = "{title}"'))[0] == "failed"


async def test_a_failed_refund_is_noticed_beside_its_order(answered):
    assert (await answered({"refund": {"status": "failed"}, "order": {"id": 1}}, 'title = "Refund"'))[0] == "unknown"


@pytest.mark.parametrize(
    ("method", "note", "outcome"),
    [("PATCH", "Called", "done"), ("PATCH", "", "unknown"), ("POST", "Called", "unknown")],
)
async def test_a_failed_order_can_be_edited(tmp_path, method, note, outcome):
    async with serving(lambda seen: {"id": 7, "status": "failed", "note": note}) as server:
        config = f'kind = "http"\nmethod = "{method}"\nurl = "{server.url}"\njson.note = "Called"'
        assert (await outcome_of(config, tmp_path))[0] == outcome


UNION = "mutation { a: refund { ... on Refund { id state } ... on ErrorResult { why: message } } }"
PLAIN = "mutation { a: refund { id problems: userErrors { message } } }"
FORBIDDEN = {"data": None, "errors": [{"message": "No.", "path": ["a"], "extensions": {"code": "FORBIDDEN"}}]}


@pytest.mark.parametrize(
    ("document", "answer", "outcome"),
    [
        (UNION, {"data": {"a": {"why": "No."}}}, "failed"),
        (PLAIN, {"data": {"a": {"errorCode": "REFUND_ORDER_STATE_ERROR", "message": "No."}}}, "failed"),
        (PLAIN, {"data": {"a": {"__typename": "NothingToRefundError", "message": "No."}}}, "failed"),
        (PLAIN, {"data": {"a": {"id": None, "problems": [{"message": "No."}]}}}, "failed"),
        (PLAIN, {"data": {"a": {"result": "NOT_DELETED", "message": "No."}}}, "failed"),
        (PLAIN, FORBIDDEN, "failed"),
        ("mutation { b { id } a { id } }", FORBIDDEN, "unknown"),
        (UNION, {"data": {"a": {"id": 1}, "b": {"why": "No."}}}, "unknown"),
        (UNION, {"data": {"a": None}}, "unknown"),
        (UNION, {"data": {"a": {}}}, "unknown"),
        (UNION, {"data": {"a": {"id": 1, "state": "Failed"}}}, "unknown"),
        (UNION, {"errors": [{"message": "No.", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}, "unknown"),
        (UNION, {"data": {"a": {"id": 1, "state": "Cancelled"}}}, "done"),
        (PLAIN, {"data": {"a": {"id": 1, "problems": []}}, "errors": []}, "done"),
    ],
)
async def test_a_mutation_is_done_only_if_it_returned_its_result(answered, document, answer, outcome):
    found, message = await answered(answer, f'graphql = "{document}"')
    assert found == outcome and (outcome != "failed" or message.endswith(": No."))


async def test_the_operator_can_say_how_the_api_tells(answered):
    success = 'success = "code == `1`"'
    assert (await answered({"code": 1, "msg": "退款已提交"}, success))[0] == "done"
    assert (await answered({"code": 0}, success))[0] == "unknown"
    assert (await answered({"code": 0}, success + '\nnothing_changed = "code == `0`"'))[0] == "failed"
    assert (await answered("<html>Thank you</html>", "success = \"contains(@, 'Thank')\""))[0] == "done"
    for lines in (success, 'error = "fault"'):
        assert (await answered(LOGIN, lines))[0] == "unknown"
    assert (await answered({"ok": False}, 'error = "fault"'))[0] == "failed"


async def test_a_5xx_shows_its_reason_and_is_a_failure_only_where_the_operator_says(answered):
    lines = "nothing_changed = \"message == 'Too much.'\""
    for said, outcome in (("Too much.", "failed"), ("The bank is away.", "unknown")):
        found, message = await answered(status(500, {"message": said}), lines)
        assert found == outcome and message.endswith(f"(HTTP 500): {said}")


async def test_a_read_is_refused_by_an_envelope_but_may_return_any_record(answered):
    for answer in ({"success": False}, {"errcode": 40001, "errmsg": "No."}, {"error": "No."}, LOGIN):
        assert (await answered(answer, READ))[0] != "done"
    for answer in ({"success": False, "error": "No.", "order_id": 1}, {"error": "No.", "error_id": 1}):
        assert (await answered(answer, READ))[0] == "failed"
    failed = {"id": 1, "status": "failed", "success": False, "error": "card declined"}
    for answer in (
        failed,
        [failed],
        {"data": failed},
        {"status": "failed"},
        {"sku": "A", "ok": False},
        {"order_id": "A1", "status": "failed", "success": False, "error": "card declined"},
        {"order_no": "A1", "error": "Address invalid"},
        {"status": "failed", "error": "disk full"},
        {"status": "rejected", "message": "Missing photo"},
        {"data": [1], "errors": [{"message": "One source is down."}]},
        {"code": 1, "msg": "获取列表", "data": []},
        "<html>News</html>",
    ):
        assert (await answered(answer, READ))[0] == "done"


@pytest.mark.parametrize("lines", ["", 'error = "error"'])
async def test_a_refusal_is_told_only_to_the_owner_of_the_record(answered, lines):
    lines += f'\n{READ}require = [{{ that = "result.owner == user.telegram_id", else = "No such order." }}]'
    assert await answered({"owner": 2, "error": "Ann owes us."}, lines) == ("failed", "No such order.")
    assert (await answered({"owner": 1, "error": "Ann owes us."}, lines))[1].endswith("Ann owes us.")


async def test_a_select_that_fails_leaves_a_write_done_and_shows_nothing(answered):
    outcome, content = await answered({"margin": 5}, 'select = "length(margin)"')
    assert outcome == "done" and "margin" not in content


async def test_a_page_or_a_refusal_is_not_sent_as_the_file(answered):
    for answer in (LOGIN, {"error": "No."}):
        assert (await answered(answer, READ + 'send_as = "invoice.pdf"'))[0] != "done"


async def test_commands_and_functions_are_held_to_the_same_rules(tmp_path):
    (tmp_path / "say.py").write_text(
        "def act(): return {'ok': False}\nif __name__ == '__main__': print('{\"ok\": false}')"
    )
    command = f'kind = "command"\nargv = {json.dumps([sys.executable, "say.py"])}'
    for config in (command, 'kind = "python"\nfunction = "say.py:act"'):
        assert (await outcome_of(config, tmp_path))[0] == "failed"


async def test_a_relative_path_that_a_function_returns_is_beside_the_config(tmp_path):
    (tmp_path / "menu.txt").write_text("Tea")
    (tmp_path / "say.py").write_text("from pathlib import Path\ndef act(): return Path('menu.txt')")
    assert '"bytes":3' in (await outcome_of('kind = "python"\nfunction = "say.py:act"', tmp_path))[1]
