"""The library's errors and warnings, with the running command's options for their parameters."""

import logging
from collections.abc import Iterable
from typing import Any


class OptionWording(logging.Formatter):
    """Ends a message with the options that bear on it. Any that the command lacks is left out."""

    def __init__(self, command: Any) -> None:
        super().__init__()
        self._flags: dict[str, list[str]] = {}
        for option in command.params if command else ():
            flags = [flag for flag in (*option.opts, *option.secondary_opts) if flag[:2] == "--"]
            for name in (option.name, *(flag[2:].replace("-", "_") for flag in flags)):
                self._flags[name] = flags

    def worded(self, message: str, parameters: Iterable[str]) -> str:
        flags = dict.fromkeys(flag for name in parameters for flag in self._flags.get(name, ()))
        return f"{message} See {' or '.join(flags)}." if flags else message

    def format(self, record: logging.LogRecord) -> str:
        from frothscope.core import parameter_names

        return self.worded(
            super().format(record), parameter_names(getattr(record, "parameter", ()))
        )
