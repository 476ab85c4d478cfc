"""Outliving a file that crashes the decoder.

Threads are quickest, but one crash ends them all. So the command runs in a child. If that dies, it
runs again with a process for each core, and resumes; the file is then listed as failed.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

import typer

_Command = Callable[[list[str]], int]
_CTRL_C_S = 1.0


def surviving_crashes(command: _Command, arguments: list[str]) -> int:
    """Return the command's exit status. `arguments` begin with the verb."""
    status = _in_child(command, arguments)
    if status is None:
        typer.echo("Measuring crashed. Going on, with each core in its own process.", err=True)
        return command([arguments[0], "--scheduler", "processes", *arguments[1:]])
    return status


def _in_child(command: _Command, arguments: list[str]) -> int | None:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.Process(target=_run, args=(command, arguments, theirs))
    with theirs:
        child.start()
    try:
        child.join()
    except KeyboardInterrupt:
        child.join(_CTRL_C_S)  # a terminal has told the child too, but a script has not
        if child.pid and child.is_alive():
            os.kill(child.pid, signal.SIGINT)
        child.join()
        return 128 + signal.SIGINT
    try:
        return ours.recv()
    except EOFError:
        return 128 + signal.SIGTERM if child.exitcode == -signal.SIGTERM else None


def _run(command: _Command, arguments: list[str], pipe: Connection) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    status = 1
    try:
        status = command(arguments)
    finally:
        pipe.send(status)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
