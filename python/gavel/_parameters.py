"""Names the arguments that a function will get."""

import functools
import inspect
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

from ._errors import ConfigError


class Parameters:
    """A function's parameters, less those that the policy is not to see."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        # The function gets what a partial holds, so that is decided too.
        self.args: tuple[Any, ...] = ()
        self.kwargs: dict[str, Any] = {}
        while isinstance(function, functools.partial):
            self.args, self.kwargs = function.args + self.args, function.keywords | self.kwargs
            function = function.func
        _require_plain(function)
        self.is_async = any(map(inspect.iscoroutinefunction, _bodies(function)))
        self.named = function if hasattr(function, "__qualname__") else type(function)
        self.signature = inspect.signature(function)

        names = list(self.signature.parameters)
        if unknown := [name for name in ignore if name not in names]:
            raise ConfigError(f"`ignore` names {unknown[0]!r}, which is no parameter")
        self.shown = [it for it in self.signature.parameters.values() if it.name not in ignore]
        owner = self.named.__qualname__.rpartition(".")[0]
        is_in_class = bool(owner and names) and not owner.endswith("<locals>")
        self.receiver = names[0] if is_in_class else None

    def require(self, option: str, name: str | None) -> None:
        """Fails unless an argument of this name can reach the policy."""
        found = (it.name == name or it.kind is Parameter.VAR_KEYWORD for it in self.shown)
        if name is not None and not any(found):
            raise ConfigError(f"`{option}` names {name!r}, which is no parameter that is decided")

    def bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
        """Each argument by name, and the defaults among them that can be passed by keyword.

        Raises `TypeError` for a call that does not fit, as the function would.
        """
        given = self.signature.bind(*self.args, *args, **(self.kwargs | kwargs)).arguments
        named: list[tuple[str, Any]] = []
        defaults = {}
        for parameter in self.shown:
            name, value = parameter.name, given.get(parameter.name, parameter.default)
            if parameter.kind is Parameter.VAR_KEYWORD:
                named += given.get(name, {}).items()
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                named.append((name, given.get(name, ())))
            elif not self.is_receiver(name, value):
                named.append((name, value))
                if name not in given and parameter.kind is not Parameter.POSITIONAL_ONLY:
                    defaults[name] = value
        return named, defaults

    def is_receiver(self, name: str, value: object) -> bool:
        is_class = name == "cls" and isinstance(value, type)
        return name == self.receiver and (name == "self" or is_class)


def _bodies(function: Callable[..., Any]) -> tuple[Any, Any]:
    return function, type(function).__call__


def _require_plain(function: Callable[..., Any]) -> None:
    for body in _bodies(function):
        if hasattr(body, "__wrapped__"):
            raise ConfigError(
                "put `guard.tool` below every other decorator: one between it and the function "
                "could change the arguments after they are decided"
            )
        if inspect.isgeneratorfunction(body) or inspect.isasyncgenfunction(body):
            raise ConfigError("a generator cannot be guarded: it runs after its call has ended")
