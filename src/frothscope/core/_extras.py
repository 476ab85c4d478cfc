"""Optional dependencies."""

from importlib.util import find_spec

from frothscope.core._errors import MissingExtraError


def require(package: str, *, extra: str, purpose: str) -> None:
    """Raise an error that gives the install command, unless `package` is installed."""
    if find_spec(package) is None:
        raise MissingExtraError(
            f"{purpose} needs {package}. In the frothscope folder, run: pip install '.[{extra}]'"
        )
