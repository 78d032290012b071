"""Enforces a policy around functions."""

import atexit
import logging
import multiprocessing.util
import os
import sys
import weakref
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any, Literal, TypeVar, cast

from . import _native
from ._channel import Channel
from ._errors import ConfigError, StoreError
from ._native import Policy
from ._parameters import Parameters
from ._tool import Encode, Raises, Tool, wrap

File = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])

_open: "weakref.WeakSet[_native.Core]" = weakref.WeakSet()


class Guard:
    """Decides, records and counts each call of the functions that it guards.

    Args:
        policy: A file, several files as layers, or a `Policy`. Files are reloaded as they change.
        store: An SQLite file, a `postgres://` URL or ":memory:". The default is the command line's.
        channels: Who approves the asks whose `via` names them.
        mode: "observe" records every call and refuses none. "production" needs a durable store and
            a policy that denies by default.
        shadow: Files of a policy to try beside the one in force.
        keep_numbers: Whether the inventory keeps the range and median of numeric arguments.
        encode: Turns an argument that is not JSON into the value for the policy to see.
        raises: Your framework's exception, to be raised with a refusal's text in its place.
    """

    def __init__(
        self,
        policy: Policy | File | Sequence[File] = (),
        *,
        store: File | None = None,
        channels: Sequence[Channel] = (),
        mode: Literal["enforce", "observe", "production"] = "enforce",
        shadow: File | Sequence[File] = (),
        keep_numbers: bool = True,
        encode: Encode | None = None,
        raises: Raises | None = None,
    ) -> None:
        compiled, files = (policy, []) if isinstance(policy, Policy) else (None, _absolute(policy))
        # Tells this guard's approvals from those of other programs on the store.
        origin = ascii(files or _absolute(sys.argv[:1]))
        self._core = _native.Core(
            compiled, files, origin, mode, store, channels, _absolute(shadow), keep_numbers
        )
        self._observing, self._encode, self._raises = mode == "observe", encode, raises
        _open.add(self._core)
        if multiprocessing.parent_process():
            # Some of its workers end without calling what `atexit` holds.
            multiprocessing.util.Finalize(None, _each, [_native.Core.flush], exitpriority=0)

    def tool(
        self,
        action: str,
        *,
        read_only: bool = False,
        destructive: bool = True,
        command: str | None = None,
        workdir: str | None = None,
        ignore: Collection[str] = (),
    ) -> Callable[[Function], Function]:
        """A decorator that runs a plain or `async` function only when the policy lets it.

        Args:
            action: The function's name in the policy, such as "refund.issue".
            read_only: Sets `tool.read_only`, and makes `scope` "read" in place of "write".
            destructive: Sets `tool.destructive`, unless the tool is read-only.
            command: The parameter that is a shell line, to be decided by what it does.
            workdir: The parameter that is the folder in which that line starts.
            ignore: Parameters that the model does not supply, such as a framework's context.
        """
        if not isinstance(action, str):
            raise ConfigError('`tool` needs the name of an action, as in @guard.tool("git.push")')

        def decorate(function: Function) -> Function:
            parameters = Parameters(function, [ignore] if isinstance(ignore, str) else ignore)
            parameters.require("command", command)
            parameters.require("workdir", workdir)
            name = f"{parameters.named.__module__}.{parameters.named.__qualname__}"
            native = _native.Tool(action, name, read_only, destructive, command, workdir)
            tool = Tool(
                self._core, native, action, parameters, self._observing, self._encode, self._raises
            )
            tool.check_defaults()
            self._core.note_listed(native)
            return cast(Function, wrap(function, tool))

        return decorate

    def reload(self, policy: Policy) -> None:
        """Puts another policy in force, in a guard that was not given files."""
        self._core.reload(policy)

    def approvals(self) -> list[dict[str, Any]]:
        """The open approvals, as `gavel approvals list --format json` gives them."""
        return self._core.approvals()

    def approve(
        self,
        approval_id: str,
        *,
        user: str,
        roles: Sequence[str] = (),
        tenant: str | None = None,
        lasting: timedelta | None = None,
    ) -> bool:
        """Gives one verified person's yes, and returns whether the call now has all that it needs.

        With `lasting`, the answer stands for later calls too.
        """
        return self._core.approve(approval_id, (user, roles, tenant), lasting)

    def reject(
        self,
        approval_id: str,
        *,
        user: str,
        roles: Sequence[str] = (),
        tenant: str | None = None,
        reason: str | None = None,
    ) -> None:
        """Gives one verified person's no. The model reads the reason."""
        self._core.reject(approval_id, (user, roles, tenant), reason)

    def flush(self) -> None:
        """Writes the inventory and the latest outcomes now. That also happens in the background."""
        self._core.flush()

    def close(self) -> None:
        """Flushes and stops. No guarded function starts after that, unless it is only observed."""
        _open.discard(self._core)
        self._core.close()

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _absolute(files: File | Sequence[File]) -> list[str]:
    """The program may change its directory while the files are watched."""
    each = [files] if isinstance(files, str | os.PathLike) else files
    return [os.path.join(os.getcwd(), file) for file in each]


def _each(end: Callable[[_native.Core], None]) -> None:
    for core in list(_open):
        try:
            end(core)
        except StoreError as error:
            logging.getLogger("gavel").error("the last calls were not recorded: %s", error)


@atexit.register
def _close_all() -> None:
    _each(_native.Core.close)
    _native.stop_relays()
