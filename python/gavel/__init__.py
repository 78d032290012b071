"""Decides whether an AI agent's tool call may run: allow, ask or deny.

A `Policy` gives verdicts. A `Guard` enforces them around your functions, with approvals, limits
and an audit log:

    guard = gavel.Guard("agent.policy")

    @guard.tool("refund.issue")
    def refund(order: str, amount: int) -> str: ...

    with gavel.caller(user="ana"):
        refund("A-17", 80)
"""

from ._caller import caller
from ._channel import Channel
from ._errors import (
    AnswerError,
    ConfigError,
    Denied,
    Error,
    Invalid,
    Limited,
    Pending,
    PolicyError,
    Refused,
    Rejected,
    RequestError,
    StoreError,
)
from ._guard import Guard
from ._native import Decision, Policy, Rule

__all__ = [
    "AnswerError",
    "Channel",
    "ConfigError",
    "Decision",
    "Denied",
    "Error",
    "Guard",
    "Invalid",
    "Limited",
    "Pending",
    "Policy",
    "PolicyError",
    "Refused",
    "Rejected",
    "RequestError",
    "Rule",
    "StoreError",
    "caller",
]
