"""Who is acting, for each thread and task."""

import os
from collections.abc import Sequence
from contextvars import ContextVar, Token
from typing import Any

from ._errors import ConfigError
from ._native import Caller

_current: ContextVar["caller | None"] = ContextVar("gavel.caller", default=None)


# Not made with `contextmanager`, whose use as a decorator does nothing for an async function.
class caller:
    """Says who makes the calls within a `with` block, in this thread or task alone.

    Give only what you have verified. What is left out is unknown, even inside another such block.
    """

    def __init__(
        self,
        *,
        user: str | None = None,
        tenant: str | None = None,
        agent: str | None = None,
        roles: Sequence[str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
        claims: dict[str, Any] | None = None,
        context: dict[str, Any] | None = None,
    ) -> None:
        cwd, home = (None if folder is None else os.fspath(folder) for folder in (cwd, home))
        self._who: Caller | None = Caller(user, tenant, agent, roles, cwd, home, claims, context)
        self._token: Token[caller | None] | None = None

    def __enter__(self) -> None:
        if self._token is not None:
            raise ConfigError("call `gavel.caller` anew for each `with` block")
        self._token = _current.set(self)

    def __exit__(self, *error: object) -> None:
        if self._token is None:
            return
        try:
            _current.reset(self._token)
        except ValueError:
            # An abandoned generator is closed in another task. Its consumer must not keep us.
            self._who = None
            raise


def current() -> Caller | None:
    block = _current.get()
    return None if block is None else block._who
