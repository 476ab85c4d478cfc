"""The `frothscope` command. Each verb parses, calls the library and prints.

The library is imported inside the verbs, so that `--help` answers at once.
"""

from frothscope.cli._app import main, start

__all__ = ["main", "start"]
