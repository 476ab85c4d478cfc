"""The verbs gathered into one command, and its exit status."""

import atexit
import gc
import io
import logging
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from frothscope.cli import _campaigns, _control, _measuring, _modelling, _plant, _showing
from frothscope.cli._crashes import surviving_crashes
from frothscope.cli._options import with_groups
from frothscope.cli._wording import OptionWording

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for verb in (
    _showing.demo,
    _measuring.analyze,
    _measuring.segment,
    _campaigns.summarize,
    _modelling.train,
    _modelling.retrain,
    _modelling.predict,
    _modelling.validate,
    _showing.report,
    _campaigns.advise,
    _showing.simulate,
    _control.identify,
    _plant.serve,
    _plant.export,
    _plant.import_labels,
    _plant.undo_import,
    _plant.rename_camera,
    _plant.password,
):
    app.command()(with_groups(verb))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"frothscope {version('frothscope')}")
        raise typer.Exit


@app.callback()
def _frothscope(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Machine vision for flotation froth: measurements, grade and working condition from video.

    Exit status: 0 done; 1 some sources failed or were cut short, and the rest is written;
    2 bad input, nothing written.
    """


def start() -> int:
    """Run the command as a process of its own."""
    # Searching the libraries' many objects for cycles would take a fifth of a short run.
    gc.set_threshold(5000, 10, 30)
    atexit.register(gc.freeze)
    if sys.argv[1:2] == ["analyze"]:
        return surviving_crashes(main, sys.argv[1:])
    return main()


def _at_home(argument: str) -> str:
    """Expand the ~ that Windows' shells leave as it is."""
    is_left = sys.platform == "win32" and argument.startswith(("~/", "~\\"))
    return str(Path(argument).expanduser()) if is_left else argument


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    command: Any = typer.main.get_command(app)
    given = sys.argv[1:] if arguments is None else arguments
    wording = OptionWording(command.commands.get(given[0]) if given else None)
    log = logging.getLogger("frothscope")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(wording)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    warnings.filterwarnings("ignore", module="PIL")  # a damaged still gets our own message
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirect on Windows cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Left to itself on Windows, Typer takes test[1].mp4 for a pattern.
        command([*map(_at_home, given)], prog_name="frothscope")
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception as error:
        from frothscope.core import FrothscopeError

        if not isinstance(error, FrothscopeError):
            raise
        typer.echo(f"Error: {wording.worded(error.message, error.parameters)}", err=True)
        return 2
    finally:
        log.removeHandler(handler)
    return 0
