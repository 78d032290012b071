"""The exceptions."""

from datetime import timedelta
from typing import Any


class Error(Exception):
    """The base of gavel's exceptions."""


class PolicyError(Error):
    """A policy cannot be read or compiled. The message shows each bad statement, underlined."""


class RequestError(Error, ValueError):
    """A request or a caller is malformed, or is not JSON. Treat the call as denied."""


class ConfigError(Error):
    """A guard cannot be made or used as it was set up."""


class StoreError(Error):
    """The store cannot be opened, read or written."""


class AnswerError(Error):
    """An approver's answer was not taken."""


class Refused(Error):
    """A guarded function did not run. `str()` of it is the text for the model."""

    def __init__(self, message: str, cause: str, details: dict[str, Any]) -> None:
        super().__init__(message, cause, details)
        self.message = message
        """Why the call did not run, and what the model should do next."""
        self.cause = cause
        """The exact cause, such as "policy", "limit" or "store"."""
        self.details = details
        """The status, and the verdict, rule and doubts if the policy decided."""

    def __str__(self) -> str:
        return self.message


class Denied(Refused):
    """The call is not permitted, or could not be recorded."""


class Invalid(Refused):
    """The call is malformed. A corrected one may run."""


class Rejected(Refused):
    """A person was asked, and did not approve the call."""


class Pending(Refused):
    """The call waits for approval, and runs when it is repeated after that."""

    @property
    def approval_id(self) -> str:
        """The approval to answer."""
        return str(self.details["approvalId"])


class Limited(Refused):
    """The call would pass a limit."""

    @property
    def retry_after(self) -> timedelta | None:
        """How long until there is room for the call, if there ever will be."""
        seconds = self.details.get("retryAfterSeconds")
        return None if seconds is None else timedelta(seconds=seconds)


_BY_STATUS = {kind.__name__.lower(): kind for kind in Refused.__subclasses__()}


def refusal(message: str, cause: str, details: dict[str, Any]) -> Refused:
    return _BY_STATUS.get(details["status"], Refused)(message, cause, details)
