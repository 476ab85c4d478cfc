"""Errors that a user can act on. Each message is one line that names the cause."""

from typing import Self

#: The name of a Python argument, or several.
Parameters = str | tuple[str, ...]


def parameter_names(parameter: Parameters) -> tuple[str, ...]:
    return (parameter,) if isinstance(parameter, str) else parameter


class FrothscopeError(Exception):
    """Base of every error that frothscope raises on purpose.

    Attributes
    ----------
    message : str
        The cause and the remedy, in words that suit every interface.
    parameters : tuple of str
        The arguments that can mend it. The command names its options for them, a page marks its
        fields, and `str(error)` names the arguments.
    """

    def __init__(self, message: str, *, parameter: Parameters = ()) -> None:
        super().__init__(message)
        self.message, self.parameters = message, parameter_names(parameter)

    def __str__(self) -> str:
        names = " or ".join(f"`{name}`" for name in self.parameters)
        return f"{self.message} See {names}." if names else self.message

    def at(self, place: object) -> Self:
        """Return the same error, headed by where it arose."""
        return type(self)(f"{place}: {self.message}", parameter=self.parameters)


class InputError(FrothscopeError, ValueError):
    """A file, option or value cannot be used."""


class SourceError(InputError):
    """One recording cannot be read, or ends early. Frames already read stand."""


class MissingExtraError(FrothscopeError, ImportError):
    """An optional dependency is not installed."""
