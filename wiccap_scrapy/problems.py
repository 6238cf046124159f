"""What can go wrong in a rule or a run, as data. Code decides by a problem's `code`, and only people read its text.

To add a kind of problem, add a member to `Code`, and name it in any of the sets below that apply.
"""

from dataclasses import dataclass
from enum import StrEnum, auto


class Code(StrEnum):
    """The kind of a problem. Journals and result files store the values, so a released one is never renamed."""

    UNKNOWN = auto()  # Stored with no code, or with that of a later release.

    # Problems of a rule, which `rule.errors.RuleProblem` carries
    RULE_UNREADABLE = auto()
    MALFORMED_XML = auto()
    LATER_FORMAT = auto()
    INVALID_RULE = auto()
    INVALID_ARGUMENT = auto()
    SUSPECT_RULE = auto()
    DOUBTFUL_NODE = auto()  # An authoring tool thinks it more likely wrong than right.

    # Errors: a page could not be had.
    FETCH_FAILED = auto()
    HTTP_STATUS = auto()
    INVALID_LINK = auto()
    REQUEST_REFUSED = auto()
    REQUEST_DROPPED = auto()
    PAGE_TOO_LARGE = auto()
    TOO_MANY_ELEMENTS = auto()
    LOGGED_OUT = auto()

    # Errors: the answer is not the page that was asked for.
    BLOCK_PAGE = auto()  # The first release's journals hold it as a warning.
    ERROR_PAGE = auto()
    SOFT_404 = auto()
    LOGIN_PAGE = auto()
    EMPTY_PAGE = auto()
    CUT_OFF = auto()
    API_ERROR = auto()
    UNEXPECTED_PAGE = auto()

    # Errors: a page or a value could not be read.
    UNREADABLE_PAGE = auto()
    UNREADABLE_VALUE = auto()
    SEARCH_LIMIT = auto()
    BROWSER_ACTION_FAILED = auto()
    LOADER_FAILED = auto()
    ITEM_CLASS_FAILED = auto()

    # Errors: a list is not whole.
    LIST_BROKEN_OFF = auto()
    NEXT_MISSES_PAGER = auto()
    TOTAL_DIFFERS = auto()
    TOO_MANY_PAGES = auto()
    RECURSION_LIMIT = auto()

    # Warnings
    NEXT_NOT_FOUND = auto()
    NEXT_LEADS_NOWHERE = auto()
    NEXT_DROPS_PARAMETER = auto()
    LIST_ENDED_EARLY = auto()
    PAGE_NUMBER_IGNORED = auto()
    LIST_END_UNPROVEN = auto()
    ROWS_REPEATED = auto()
    TOTAL_NOT_CHECKED = auto()
    UNKNOWN_FORM_FIELD = auto()
    STILL_LOADING = auto()
    PAGE_REQUEST_FAILED = auto()
    NO_LOAD_MORE_BUTTON = auto()
    SECRET_MASKED = auto()
    UNMATCHED_UNDER_QUERY = auto()
    DRIFT_NOT_CHECKED = auto()
    NOT_COMPARED = auto()
    STALE_CACHE = auto()
    JSON_FILTERED = auto()
    FIELD_NOT_DECLARED = auto()
    FETCHED_EARLIER = auto()
    VALUE_SET_ASIDE = auto()
    TABLE_DIFFERS = auto()
    KEY_NOT_USABLE = auto()
    ORDER_NOT_KEPT = auto()
    NOT_INCREMENTAL = auto()

    # Failures of the whole run
    START_FAILED = auto()
    LOGIN_FAILED = auto()
    REQUIRED_MISSED = auto()
    NEVER_MATCHED = auto()
    DRIFTED = auto()
    OUTAGE = auto()
    STOPPED = auto()
    JOURNAL_FAILED = auto()
    WRITE_FAILED = auto()
    STATE_CONFLICT = auto()
    STATE_DAMAGED = auto()
    COMPONENT_FAILED = auto()

    @classmethod
    def _missing_(cls, value: object) -> "Code":
        return cls.UNKNOWN


# Failures which say that the rule no longer fits its site.
RULE_MISFITS = frozenset({Code.NEXT_MISSES_PAGER, Code.REQUIRED_MISSED, Code.NEVER_MATCHED, Code.DRIFTED})
# Failures that resuming the run would only repeat, or would hide by passing its old pages off as new.
LASTING_FAILURES = RULE_MISFITS | {
    Code.START_FAILED,
    Code.LOGIN_FAILED,
    Code.OUTAGE,
    Code.STATE_CONFLICT,
    Code.STATE_DAMAGED,
}
# Errors of links that the rule or the settings rule out. They are no sign of an outage.
NEVER_SENT = frozenset({Code.INVALID_LINK, Code.REQUEST_REFUSED, Code.REQUEST_DROPPED})
# Warnings after which a node's list may be incomplete.
CUTS_LIST_SHORT = frozenset({Code.STILL_LOADING, Code.PAGE_REQUEST_FAILED})
# Warnings that a list may lack rows. It then has no removals.
DOUBTS_OF_LIST = frozenset(
    {Code.LIST_END_UNPROVEN, Code.PAGE_NUMBER_IGNORED, Code.ROWS_REPEATED, Code.NO_LOAD_MORE_BUTTON}
)
# What is said of a list's end, and is dropped if the list has as many Records as its Total says.
SETTLED_BY_TOTAL = frozenset(
    {
        Code.NEXT_NOT_FOUND,
        Code.NEXT_LEADS_NOWHERE,
        Code.NEXT_MISSES_PAGER,
        Code.LIST_ENDED_EARLY,
        Code.LIST_END_UNPROVEN,
        Code.LIST_BROKEN_OFF,
        Code.PAGE_NUMBER_IGNORED,
    }
)
# A node's warnings of one code are reported as one, with a count. These are reported once for each message.
LISTED_APART = CUTS_LIST_SHORT | {Code.UNKNOWN, Code.UNKNOWN_FORM_FIELD, Code.NO_LOAD_MORE_BUTTON}

_USUAL_WORDING = "{place} on {url} : {message}{more}"
_WORDINGS = {
    Code.REQUIRED_MISSED: "{place} is Required, but missed {times}, first on {url}",
    Code.NEVER_MATCHED: "{place} was tried {times} and never matched, first on {url} . {message}",
    Code.DRIFTED: "{place} has drifted on {url} : {message}",
    Code.OUTAGE: "{place} met an outage, first on {url} : {message}",
    Code.NOT_COMPARED: "{place} {message}",
    Code.NOT_INCREMENTAL: "{place} : {message}",
}


@dataclass(frozen=True)
class Problem:
    """An error, a warning or a failure of a run. `str` gives the line that people read."""

    code: Code
    message: str = ""
    node: str | None = None  # The node's path. A problem of the whole run has none.
    url: str | None = None  # The first page on which it occurred.
    origin: str = ""  # The rule's file, and the node's line in it.
    line: int = 0
    count: int = 1

    def __str__(self) -> str:
        if self.node is None:
            return self.message
        return _WORDINGS.get(self.code, _USUAL_WORDING).format(
            place=f"{self.node} ({self.origin}, line {self.line})",
            url=self.url,
            message=self.message,
            times="once" if self.count == 1 else f"{self.count:,} times",
            more=f" (and {self.count - 1:,} more)" if self.count > 1 else "",
        )
