"""Who is acting, for each thread and task."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._native import Caller

current: ContextVar[Caller | None] = ContextVar("gavel.caller", default=None)


@contextmanager
def caller(
    *,
    user: str | None = None,
    tenant: str | None = None,
    agent: str | None = None,
    roles: Sequence[str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    home: str | os.PathLike[str] | None = None,
    claims: dict[str, Any] | None = None,
    context: dict[str, Any] | None = None,
) -> Iterator[None]:
    """Says who makes the calls within a `with` block, in this thread or task alone.

    Give only what you have verified. What is left out is unknown, even inside another such block.
    """
    cwd, home = (None if folder is None else os.fspath(folder) for folder in (cwd, home))
    token = current.set(Caller(user, tenant, agent, roles, cwd, home, claims, context))
    try:
        yield
    finally:
        current.reset(token)
