"""Recognises an API's answer that holds an error and no data."""

import json
import re
from typing import Any

from turbohtml import Element

from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.verdict.wording import Sign, Strength, notice_in
from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.problems import Code

_LONGEST = 20_000
_HINT = lazy_pattern(r'err|fault|fail|"(?:success|ok|message|msg|detail|status|code)"', re.IGNORECASE)
_ERROR_KEY = lazy_pattern(r"err(?:ors?)?(?:message|msg|description)?|exception|fault")
_MESSAGE_KEYS = frozenset({"message", "msg", "detail", "reason", "statusmessage", "title"})
_STATUS_KEYS = frozenset({"status", "stat", "result", "code", "cod", "statuscode", "errorcode", "httpstatus"})
_FAILED = lazy_pattern(r"error|fail(?:ed|ure)?|[45]\d\d|request_denied|over_query_limit|invalid_request", re.IGNORECASE)
# Keys that describe the answer itself. Any other key with a value is data.
_ENVELOPE = lazy_pattern(
    r"err\w*|exception|fault\w*|message|msg|details?|reason|status\w*|stat|code|cod|httpstatus|success|ok|type|title"
    r"|description|instance|path|timestamp|(?:request|trace|correlation)id|trace|stack|retry\w*|doc\w*url|extensions"
    r"|meta|jsonrpc|(?:api)?version|hostid|page|perpage|pagesize|limit|offset|remaining|reset|took|response"
)
_ERROR_PARTS = lazy_pattern(rf"{_ENVELOPE.pattern}|locations?|source|field|param\w*|domain|name")
# Records have these too, so they are an envelope's only beside a status number.
_RECORD_KEYS = frozenset({"timestamp", "title"})
_SUCCEEDED = lazy_pattern(r"0+|1|10+|2\d\d+|ok|success", re.IGNORECASE)
_NO_RESULTS = lazy_pattern(
    r"no (?:more |matching )?(?:results?|records?|items?|data|match|entries|pages)", re.IGNORECASE
)


def api_error(page: Page) -> Sign | None:
    """Returns the error that a JSON or XML answer reports, if the answer holds nothing else."""
    if len(page.source) > _LONGEST or not _HINT.search(page.source):
        return None
    try:
        is_error = _is_json_error(json.loads(page.source)) if page.kind == "json" else _is_xml_error(page)
    except (ValueError, RecursionError, PageError):
        return None
    if not is_error or _NO_RESULTS.search(page.source):
        return None
    return Sign(Code.API_ERROR, " ".join(page.source.split()))


def _is_json_error(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    fields = _fields(document)
    if "jsonrpc" in fields:
        fields.pop("id", None)
    if not _RECORD_KEYS.isdisjoint(fields) and not any(str(fields.get(name)).isdigit() for name in _STATUS_KEYS):
        return "message" in fields and "error" in fields and all(map(_ENVELOPE.fullmatch, fields))
    if re.search(r"[a-z](?:Error|Exception)\Z", str(fields.get("name"))):  # The class of what was thrown.
        del fields["name"]
    if fields.keys() == {"meta"}:
        return _is_json_error(fields["meta"])
    if document.get("data", {}) is None and fields.keys() in ({"code", "message"}, {"code", "msg"}):
        return not _SUCCEEDED.fullmatch(str(fields["code"]))
    reports = [name for name, value in fields.items() if _reports_error(name, value, fields)]
    return bool(reports) and all(name in reports or _ENVELOPE.fullmatch(name) for name in fields)


def _fields(document: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields that say something, under names in one spelling."""
    named = {re.sub(r"[\W_]", "", name.lower()): value for name, value in document.items()}
    return {name: value for name, value in named.items() if name in ("success", "ok") or not _is_empty(value)}


def _reports_error(name: str, value: Any, fields: dict[str, Any]) -> bool:
    if name in ("success", "ok"):
        return value in (False, "false")
    if _ERROR_KEY.fullmatch(name):
        if isinstance(value, list):  # A log's entries are data.
            names = {name for entry in value if isinstance(entry, dict) for name in _fields(entry)}
            return "timestamp" not in names and all(map(_ERROR_PARTS.fullmatch, names))
        if isinstance(value, str):
            return value.lower() not in ("0", "false", "none", "null", "ok", "success", "no error")
        return value is True or isinstance(value, dict) or not _MESSAGE_KEYS.isdisjoint(fields)
    if name in _STATUS_KEYS:
        is_explained = str(value).lower() == "error" or not _MESSAGE_KEYS.isdisjoint(fields)
        return is_explained and "description" not in fields and _FAILED.fullmatch(str(value)) is not None
    notice = notice_in(value) if name in _MESSAGE_KEYS - {"title"} and isinstance(value, str) else None
    return notice is not None and notice.strength > Strength.WEAK


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_empty, value.values()))
    return not value


def _is_xml_error(page: Page) -> bool:
    """Whether the only thing in the document, inside any wrappers such as SOAP's, is an error."""
    elements = [child for child in page.root.children if isinstance(child, Element)]
    for _ in range(3):
        if len(elements) != 1:
            return False
        name = elements[0].tag.rpartition(":")[2].lower()
        if name in ("error", "fault", "errorresponse"):
            return True
        elements = [child for child in elements[0].children if isinstance(child, Element) and child.children]
        if name not in ("envelope", "body", "response", "rsp", "result", "methodresponse"):
            return False
    return False
