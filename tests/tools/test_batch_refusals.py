"""A write is not done if one of the items in its answer was refused."""

import pytest

from tools.answers.refusals import Asked, find_refusal

XERO = {"Id": "a1", "Status": "OK", "ProviderName": "Shop", "DateTimeUTC": "/Date(1)/"}
INVOICE = {"InvoiceID": "b2", "Type": "ACCREC", "Status": "DRAFT", "HasErrors": False, "ValidationErrors": []}
INVALID = {"ValidationErrors": [{"Message": "No."}]}
SMS = {"to": "447700900000", "message-id": "0A", "status": "0", "remaining-balance": "3.14", "network": "23410"}
FAILED_PAYMENT = {"id": 1, "status": "failed", "error": "Card declined"}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (XERO | {"Invoices": [INVOICE, INVOICE | INVALID | {"HasErrors": True}]}, "No."),
        (XERO | {"Payments": [{"PaymentID": "c3", "HasValidationErrors": True}]}, ""),
        (XERO | {"Contacts": [{"ContactID": "c3", "Name": "Ann"} | INVALID]}, "No."),
        ({"message-count": "2", "messages": [SMS, {"to": "1", "status": "4", "error-text": "No."}]}, "No."),
        ({"create": [{"id": 7}], "update": [{"id": 0, "error": {"code": "invalid_id", "message": "No."}}]}, "No."),
        ({"responses": [{"id": "1", "status": 201}, {"id": "2", "status": 403, "body": {"message": "No."}}]}, "No."),
        ({"compositeResponse": [{"httpStatusCode": 400, "referenceId": "a", "body": [{"message": "No."}]}]}, "No."),
        ({"id": "b1", "results": [{"success": True}, {"success": False, "message": "No."}]}, "No."),
        ({"FailedEntryCount": 1, "Entries": [{"EventId": "a"}, {}]}, ""),
        ({"successCount": 2, "failureCount": 1}, ""),
    ],
)
def test_a_refused_item_leaves_a_write_unknown(answer, reason):
    refusal = find_refusal(answer, Asked(writes=True))
    assert (refusal.reason, refusal.certain) == (reason, False)


@pytest.mark.parametrize(
    "answer",
    [
        XERO | {"Invoices": [INVOICE | {"Warnings": [{"Message": "Account code is not valid"}]}]},
        {"message-count": "1", "messages": [SMS]},
        {"create": [{"id": 7}], "update": [{"id": 8, "status": "cancelled"}]},
        {"responses": [{"id": "1", "status": 204, "body": None}]},
        {"successCount": 2, "failureCount": 0},
        {"id": 7, "status": "paid", "payments": [FAILED_PAYMENT]},
        {"order_number": 7, "total": 20, "payments": [FAILED_PAYMENT]},
        {"balance": 20, "payments": [FAILED_PAYMENT]},
        {"id": 7, "url": "/hook", "failure_count": 3, "deliveries": [{"status": 500, "body": "Oops"}]},
        {"user_id": 7, "failed_login_count": 2},
    ],
)
def test_accepted_items_and_a_records_earlier_failures_stay_done(answer):
    assert find_refusal(answer, Asked(writes=True)) is None


def test_a_read_may_list_refused_items():
    assert find_refusal(XERO | {"Invoices": [INVOICE | INVALID]}, Asked(writes=False)) is None
