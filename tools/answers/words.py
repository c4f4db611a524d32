"""The field names and words with which APIs say how a request ended. Names are compared as `bare` spells them."""

import re
from typing import Any


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FLAGS = _names("success ok isok succeeded successful issuccess issuccessful issucceed")
ERRORS = _names("error errors err errorresponse errorlist fault failure exception exctype iserror haserror haserrors")
ERROR_TEXTS = _names("errormessage errormessages errormsg errmsg errortext errordescription errcodedes faultstring")
ERROR_CODES = _names("errcode errorcode errno errorno errnum faultcode")
CODES = _names("code subcode returncode resultcode retcode ret respcode rspcode responsecode statuscode status")
STATES = CODES | _names("state result resultstatus outcome ack stat")
CAPTIONS = ("description", "text", "title")  # which records have as often as errors do
# The most specific first.
MESSAGES = (
    *("submsg", "errcodedes", "message", "errordescription", "errormessage", "errormessages", "errormsg", "errmsg"),
    *("faultstring", "error", "errors", "detail", "reason", "failurereason", "refusalreason", "msg", "returnmsg"),
    *("retmsg", "errtips", "responsemessage", "respmsg", "resultmsg", "statusmessage", "longmessage", "shortmessage"),
    *("errortext", "info", *CAPTIONS),
)
PAST_VERBS = _names(
    "created updated deleted saved imported processed applied accepted refunded cancelled canceled booked"
    " approved placed sent added confirmed"
)
# These speak of the request even where they stand in a record.
VALIDATION_ERRORS = _names("haserrors hasvalidationerrors validationerrors")
COUNT = re.compile(r"(?!account|discount)\w*count|total|took")
FAILURE_COUNT = re.compile(r"(error|fail)\w*count")
IDS = _names("id uuid sid gid")
KEY = re.compile(r"(?!err|corr|.*trace|rid$)\w*(id|no|number|ref|reference|sku)")  # order_id, but not error_id
KINDS = ("type", "object")
PAYLOADS = _names("data result results items payload")
WRAPPERS = _names("envelope body xml meta head header baseresp status responsestatus")
_ABOUT_THE_CALL = _names(
    "requestid traceid logid timestamp time sign noncestr path type typename jsonrpc extensions infocode"
)
ENVELOPE = FLAGS.union(ERRORS, ERROR_TEXTS, ERROR_CODES, STATES, MESSAGES, PAYLOADS, WRAPPERS, _ABOUT_THE_CALL)

FAILED_STATE = re.compile(
    r"err(or)?|fail(ed|ure)?|nok|ko|ng|invalid|unauthori[sz]ed|forbidden|not[_ ]?(ok|deleted|found)|失败"
    r"|unsuccessful|timeout|\w+_(error|failed|failure|denied)|(error|invalid)_\w+|over_\w+_limit"
)
OUTCOME_STATE = re.compile(r"(\w+_)?failed|unsuccessful")  # those that a payment or a delivery has too
DECLINED_STATES = {"declined": "declin", "rejected": "reject", "denied": "deny", "refused": "refus"}  # and their verbs
ERROR_LIKE_CODE = re.compile(r"e(rr)?-?\d+|[a-z]+([._][a-z]+)+")  # E1001, ALREADY_REFUNDED
ERROR_TYPE = re.compile(r"(Errors?|ErrorResult|Failure|Failed|Problem|Exception|NotFound|Denied)$")

_FINE = re.compile(
    r"|0+|20[0-4]|false|none|null|nil|n/a|(\w+:)?ok(ay)?|no[ _]?errors?|success(ful)?|succeed(ed)?|(操作|请求)?成功"
)
_GOOD = re.compile(
    r"\b(success\w*|succeeded|ok|done|created|updated|saved|accepted|completed|no errors?|0 (errors|failed))\b|成功"
)
_HARMLESS = re.compile(
    r"\b((no|0|without) (errors?|failed|failures)|no (\w+ ){1,3}required|do not"
    r"|will not (be (charged|billed|renewed)|renew|receive))\b"
)
_BAD = re.compile(
    r"\b(errors?|fail\w*|invalid|denied|declined|refused|rejected|unauthori[sz]ed|unauthenticated|forbidden|expired"
    r"|insufficient|exceed\w*|cannot|can't|unable|not|already|unsuccessful|missing|required|illegal"
    r"|out of stock|too many|went wrong|sorry|bad request|please (log|sign) ?in)\b"
    r"|失败|错误|不足|不存在|无效|非法|无权|不能|无法|不允许|不成功|未.{0,4}成功|拒绝|过期|未登录|超过"
)
# The service broke, or has not finished, or did a part: the write may have taken effect.
_TROUBLE = re.compile(
    r"time[d ]*out|internal|system ?(error|busy)|server ?error|unknown? (error|result|status|outcome)|unexpected"
    r"|exception|unavailable|bad gateway|in ?pro(gress|cess)|being processed|userpaying|partial|only \d+ .{0,20}added"
    r"|系统(繁忙|错误|异常)|服务器|超时|未知|处理中"
)
_TROUBLE_CODE = re.compile(r"5\d\d|-1|-32603|20000|10003|(\S+:)?(server|receiver)|pending|processing|unknown|u")
_LONGEST = 500


def bare(name: str) -> str:
    """err_code, errCode and {namespace}ErrCode are one name."""
    return name.rpartition("}")[2].lower().replace("_", "").replace("-", "")


def spelled(value: Any) -> str:
    """A word or a number in lower case. A list or an object has no spelling."""
    return "…" if isinstance(value, dict | list) else str(value)[:_LONGEST].strip().lower().rstrip(".!")


def is_fine(value: Any) -> bool:
    return bool(_FINE.fullmatch(spelled(value)))


def sounds_good(text: str) -> bool:
    return has_good_word(text) and not sounds_bad(text)


def has_good_word(text: str) -> bool:
    return bool(_GOOD.search(_prose(text)))


def sounds_bad(text: str) -> bool:
    return bool(_BAD.search(_HARMLESS.sub("", _prose(text))))


def has_past_verb(text: str) -> bool:
    return not PAST_VERBS.isdisjoint(_prose(text).split())


def is_trouble(code: Any) -> bool:
    return bool(_TROUBLE_CODE.fullmatch(spelled(code)) or _TROUBLE.search(_prose(spelled(code))))


def _prose(text: str) -> str:
    return re.sub(r"[_.-]", " ", text[:_LONGEST].lower())
