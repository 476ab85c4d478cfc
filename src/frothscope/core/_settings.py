"""Base of everything that a user may write in a TOML file."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from frothscope.core._errors import InputError
from frothscope.core._files import PathLike

MAX_SETTINGS_BYTES = 1_000_000
_BACKSLASHES = "write a path with backslashes between single quotes, or write / instead"
_SLIPS = {
    "[\u00a0\u201c\u201d]": "Retype the no-break spaces or curly quotes that pasting left in it.",
    r"= *-?\d+,\d": "Write decimals with a point.",
    r'[=\[,] *"[^"\\\n]*\\[^\\"]': f"Please {_BACKSLASHES}.",
}


def spelt_as(pattern: str, rule: str) -> AfterValidator:
    """Check a text against a pattern, and refuse it with the rule in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


class Section(BaseModel):
    """An immutable table of settings that refuses unknown keys and impossible values."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @staticmethod
    def typed_path(path: PathLike) -> str:
        """Return a path as it was typed, with forward slashes."""
        if re.search(r"[\x00-\x1f]", str(path)):  # TOML took "data\new.db" for an escape
            raise ValueError(_BACKSLASHES)
        return str(path).replace("\\", "/")


class Settings(Section):
    """A whole settings file. Faults are raised as `InputError`, with their place."""

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            if not fault["loc"] and isinstance(
                own := fault.get("ctx", {}).get("error"), InputError
            ):
                raise own from None
            raise InputError(self._explain(error)) from None

    @classmethod
    def from_toml(cls, path: PathLike) -> Self:
        """Read a UTF-8 TOML file."""
        path = Path(path)
        try:
            if path.stat().st_size > MAX_SETTINGS_BYTES:
                raise InputError("a settings file may hold 1 MB at most.")
            text = path.read_text(encoding="utf-8-sig")
            return cls(**tomllib.loads(text))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            # The line itself is not shown: it may hold a password.
            hints = [hint for pattern, hint in _SLIPS.items() if re.search(pattern, text)]
            raise InputError(" ".join([f"{path.name}: {error}.", *hints[:1]])) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path.name}: {error}") from None

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some values changed."""
        return type(self)(**(self.model_dump() | changes))

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            schema = cls.model_json_schema()
            tables = [schema, *schema.get("$defs", {}).values()]
            keys = {key for table in tables for key in table.get("properties", ())}
            if fault["loc"][-1] in keys:
                return (
                    f"unknown key {place!r}. It belongs under another heading: "
                    "each key goes with the nearest [heading] above it."
                )
            near = difflib.get_close_matches(str(fault["loc"][-1]).lower(), keys, n=1)
            return f"unknown key {place!r}." + (f" Did you mean {near[0]!r}?" if near else "")
        reason = cls._reason(error)
        return f"{place} = {fault['input']!r:.60}: {reason}." if place else f"{reason}."

    @staticmethod
    def _reason(error: ValidationError) -> str:
        fault = error.errors()[0]
        match fault["type"], fault["input"]:
            case "tuple_type", dict():
                return "it is a list, so write its heading between double brackets, [[ and ]]"
            case "tuple_type", _:
                return "it is a list, so write it between [ and ]"
            case "model_type", list():
                return "there is only one, so write its heading between single brackets, [ and ]"
        return fault["msg"].removeprefix("Value error, ").rstrip(".")
