"""Names the arguments that a function will get."""

import inspect
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

from ._errors import ConfigError


class Parameters:
    """A function's parameters, less those that the policy is not to see."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self.signature = inspect.signature(function)
        names = list(self.signature.parameters)
        if unknown := [name for name in ignore if name not in names]:
            raise ConfigError(f"`ignore` names {unknown[0]!r}, which is no parameter")
        owner = getattr(function, "__qualname__", "").rpartition(".")[0]
        is_method = bool(owner) and not owner.endswith("<locals>")
        receiver = [name for name in names[:1] if is_method and name in ("self", "cls")]
        self.shown = [
            parameter
            for parameter in self.signature.parameters.values()
            if parameter.name not in (*ignore, *receiver)
        ]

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
        given = self.signature.bind(*args, **kwargs).arguments
        named: list[tuple[str, Any]] = []
        defaults = {}
        for parameter in self.shown:
            name = parameter.name
            if parameter.kind is Parameter.VAR_KEYWORD:
                named += given.get(name, {}).items()
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                named.append((name, given.get(name, ())))
            else:
                named.append((name, given.get(name, parameter.default)))
                if name not in given and parameter.kind is not Parameter.POSITIONAL_ONLY:
                    defaults[name] = parameter.default
        return named, defaults
