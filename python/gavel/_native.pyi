import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, Literal, NoReturn, TypeAlias, final

from ._channel import Channel

__all__ = [
    "Call",
    "Caller",
    "Core",
    "Decision",
    "Policy",
    "Rule",
    "Tool",
    "stop_relays",
    "write_arguments",
]

_Person: TypeAlias = tuple[str, Sequence[str], str | None]

@final
class Policy:
    def __new__(cls, text: str, name: str = "<policy>") -> Policy: ...
    @staticmethod
    def from_files(*paths: str | os.PathLike[str]) -> Policy: ...
    def decide(self, request: dict[str, Any], *, ignore_limits: bool = False) -> Decision: ...
    def explain(self, request: dict[str, Any]) -> dict[str, Any]: ...

@final
class Decision:
    @property
    def verdict(self) -> Literal["allow", "ask", "deny"]: ...
    @property
    def allowed(self) -> bool: ...
    @property
    def unsure(self) -> bool: ...
    @property
    def rule(self) -> Rule | None: ...
    @property
    def reason(self) -> str | None: ...
    def __bool__(self) -> NoReturn: ...

@final
class Rule:
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def text(self) -> str: ...

@final
class Caller:
    def __new__(
        cls,
        user: str | None,
        tenant: str | None,
        agent: str | None,
        roles: Sequence[str] | None,
        cwd: str | None,
        home: str | None,
        claims: dict[str, Any] | None,
        context: dict[str, Any] | None,
    ) -> Caller: ...

@final
class Tool:
    def __new__(
        cls,
        action: str,
        function: str,
        read_only: bool,
        destructive: bool,
        command: str | None,
        workdir: str | None,
    ) -> Tool: ...

@final
class Call:
    def poll(self, wake: Callable[[], None]) -> bool: ...
    def finish(self, succeeded: bool | None) -> None: ...
    def withdraw(self) -> None: ...

@final
class Core:
    def __new__(
        cls,
        policy: Policy | None,
        files: Sequence[str],
        origin: str,
        mode: str,
        store: str | os.PathLike[str] | None,
        channels: Sequence[Channel],
        shadow: Sequence[str],
        keep_numbers: bool,
    ) -> Core: ...
    def require_open(self) -> None: ...
    def note_listed(self, tool: Tool) -> None: ...
    def start(
        self, tool: Tool, caller: Caller | None, arguments: str, fault: str | None
    ) -> Call: ...
    def reload(self, policy: Policy) -> None: ...
    def approvals(self) -> list[dict[str, Any]]: ...
    def approve(self, id: str, person: _Person, lasting: timedelta | None) -> bool: ...
    def reject(self, id: str, person: _Person, reason: str | None) -> None: ...
    def flush(self) -> None: ...
    def close(self) -> None: ...

def write_arguments(
    arguments: Sequence[tuple[str, Any]], encode: Callable[[Any], Any] | None
) -> tuple[str, str | None]: ...
def stop_relays() -> None: ...
