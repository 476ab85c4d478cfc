"""Errors that a user can act on. Each message is one line that names the cause."""


class FrothscopeError(Exception):
    """Base of every error that frothscope raises on purpose."""


class InputError(FrothscopeError, ValueError):
    """A file, option or value cannot be used."""


class SourceError(InputError):
    """One recording cannot be read, or ends early. Frames already read stand."""


class MissingExtraError(FrothscopeError, ImportError):
    """An optional dependency is not installed."""
