"""Takes each call of a function through the guard."""

import asyncio
import contextlib
import functools
import inspect
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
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
    warnings: set[str] = field(default_factory=set)

    def warn_once(self, what: str, why: object) -> None:
        if what not in self.warnings:
            self.warnings.add(what)
            logging.getLogger("gavel").warning("%s %s: %s", self.action, what, why)

    def check_defaults(self) -> None:
        shown = self.parameters.shown
        defaults = [(it.name, it.default) for it in shown if it.default is not it.empty]
        if fault := _native.write_arguments(defaults, self.encode)[1]:
            self.warn_once("has a default that the policy cannot read", fault)


class Attempt:
    """One call. Leaving its `with` block records how the call ended."""

    def __init__(self, tool: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.tool, self.caller, self.is_cleared = tool, _caller.current(), False
        try:
            self.named, defaults = tool.parameters.bind(args, kwargs)
            self.decided, fault = _native.write_arguments(self.named, tool.encode)
        except TypeError:
            if not tool.observing:
                raise
            self.decided, fault = "{}", "its arguments do not fit its signature"
        if tool.observing and fault:
            tool.warn_once("would be refused if the policy were enforced", fault)
        # A `__signature__` can promise other defaults than the function has, so they are passed.
        self.kwargs = kwargs if tool.observing else defaults | kwargs
        self.call: _native.Call | None = None
        try:
            self.call = tool.core.start(tool.native, self.caller, self.decided, fault)
        except ConfigError as error:
            if not tool.observing:
                raise
            tool.warn_once("runs without being recorded", error)

    def poll(self, wake: Callable[[], None]) -> bool:
        """Whether the function may run now. If not, `wake` is called when to ask again."""
        tool = self.tool
        if self.call is None:
            return tool.observing
        try:
            if not self.call.poll(wake):
                return False
        except Refused as refusal:
            if tool.raises is None:
                raise
            raise tool.raises(refusal.message) from refusal
        if tool.observing or self.still_stands():
            self.is_cleared = True
            return True
        self.call.withdraw()
        fault = "its arguments changed after they were decided"
        self.call = tool.core.start(tool.native, self.caller, "{}", fault)
        return self.poll(wake)

    def still_stands(self) -> bool:
        """While the call waited, others could close the guard, or change a list or a dict."""
        self.tool.core.require_open()
        return _native.write_arguments(self.named, self.tool.encode) == (self.decided, None)

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self.call is None:
            return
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
            result = function(*args, **attempt.kwargs)
            if inspect.iscoroutine(result) and not tool.observing:
                # It would run later, on arguments that may have changed.
                result.close()
                raise ConfigError(f"{tool.action} returns a coroutine: declare it with `async def`")
            return result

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

    wrapper = functools.wraps(function)(guarded_async if tool.parameters.is_async else guarded)
    # A partial or a callable object has no name of its own.
    wrapper.__name__ = tool.parameters.named.__name__
    return wrapper
