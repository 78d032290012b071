"""Who answers an ask."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import timedelta


@dataclass(frozen=True)
class Channel:
    """Who approves the asks whose `via` names it. With no `users` or `roles`, anyone may."""

    name: str
    _: KW_ONLY
    users: Sequence[str] = ()
    roles: Sequence[str] = ()
    approvers: int = 1
    """How many different people must approve."""
    requester_may_answer: bool | None = None
    """By default, only on the channel named "default"."""
    expires: timedelta | None = None
    """How long the call can be approved and run. An hour by default."""
    wait: timedelta | None = None
    """How long a call stays open for its answer before it raises `Pending`."""
    max_grant: timedelta | None = None
    """The longest that one answer may stand for later calls."""
    webhook: str | None = field(default=None, repr=False)
    """A URL that is told of each new approval, signed with `webhook_secret`."""
    webhook_secret: str | None = field(default=None, repr=False)
    slack: str | None = field(default=None, repr=False)
    """The URL of a Slack incoming webhook."""
    console: str | None = None
    """The origin of the console that a Slack message links to."""
