"""Takes each call of a function through the guard."""

import asyncio
import contextlib
import functools
import inspect
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from . import _caller, _native
from ._errors import ConfigError, Refused
from ._parameters import Parameters

Encode = Callable[[Any], Any]
Raises = Callable[[str], BaseException]


@dataclass
class Tool:
    """All that the calls of one guarded function share."""

    core: _native.Core
    native: _native.Tool
    action: str
    parameters: Parameters
    observing: bool
    encode: Encode | None
    raises: Raises | None
    has_warned: bool = False

    def warn_of(self, fault: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            message = "%s would be refused if the policy were enforced: %s"
            logging.getLogger("gavel").warning(message, self.action, fault)


class Attempt:
    """One call. Leaving its `with` block records how the call ended."""

    def __init__(self, tool: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.tool, self.caller, self.is_cleared = tool, _caller.current.get(), False
        try:
            self.named, defaults = tool.parameters.bind(args, kwargs)
            self.decided, fault = _native.write_arguments(self.named, tool.encode)
        except TypeError:
            if not tool.observing:
                raise
            self.decided, fault = "{}", "its arguments do not fit its signature"
        if tool.observing and fault:
            tool.warn_of(fault)
        # A signature can promise other defaults than the function has, so they are passed.
        self.kwargs = kwargs if tool.observing else defaults | kwargs
        self.call = tool.core.start(tool.native, self.caller, self.decided, fault)

    def poll(self, wake: Callable[[], None]) -> bool:
        """Whether the function may run now. If not, `wake` is called when to ask again."""
        tool = self.tool
        try:
            if not self.call.poll(wake):
                return False
        except Refused as refusal:
            if tool.raises is None:
                raise
            raise tool.raises(refusal.message) from refusal
        # Another thread or task can change a list or dict while the call waits.
        if tool.observing or self.is_unchanged():
            self.is_cleared = True
            return True
        self.call.withdraw()
        fault = "its arguments changed after they were decided"
        self.call = tool.core.start(tool.native, self.caller, "{}", fault)
        return self.poll(wake)

    def is_unchanged(self) -> bool:
        return _native.write_arguments(self.named, self.tool.encode) == (self.decided, None)

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if not self.is_cleared:
            self.call.withdraw()
        elif error is None or isinstance(error, Exception):
            self.call.finish(error is None)
        else:
            self.call.finish(None)


def wrap(function: Callable[..., Any], tool: Tool) -> Callable[..., Any]:
    """`function` behind the guard, with its signature and docstring."""

    def guarded(*args: Any, **kwargs: Any) -> Any:
        with Attempt(tool, args, kwargs) as attempt:
            woken = threading.Event()
            while not attempt.poll(woken.set):
                woken.wait()
                woken.clear()
            return function(*args, **attempt.kwargs)

    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            # The call may have been cancelled, and its loop closed.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(woken.set)

        with Attempt(tool, args, kwargs) as attempt:
            while not attempt.poll(wake):
                await woken.wait()
                woken.clear()
            return await function(*args, **attempt.kwargs)

    bodies = (function, type(function).__call__)
    if any(inspect.isgeneratorfunction(it) or inspect.isasyncgenfunction(it) for it in bodies):
        raise ConfigError("a generator cannot be guarded: its body runs after the call has ended")
    is_async = any(map(inspect.iscoroutinefunction, bodies))
    return functools.wraps(function)(guarded_async if is_async else guarded)
