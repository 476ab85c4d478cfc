"""Options that several verbs share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from frothscope.core import View

Sources = Annotated[
    list[Path], Argument(metavar="SOURCE...", help="Videos, stills, or folders of them.")
]
Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Recordings, readings, or a table of your own.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from train.")]
TableOutput = Annotated[
    Path, Option("-o", "--output", metavar="FILE", help=".csv, .parquet or .xlsx.")
]
FolderOutput = Annotated[
    Path, Option("-o", "--output", metavar="DIR", help="The folder to write into.")
]
RecipeName = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="default, ash-paper, condition-paper, or a TOML file."),
]
Every = Annotated[
    float | None,
    Option("--every", metavar="SECONDS", help="One reading per period; 1 s by default."),
]
PerFrame = Annotated[bool, Option("--per-frame", help="One reading per frame.")]
Weights = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Holds VGG16's model.safetensors, in place of a download."),
]
Labels = Annotated[
    Path | None, Option(metavar="SHEET", help="CSV or Excel, joined by file name or by time.")
]
Tags = Annotated[
    Path | None, Option(metavar="TABLE", help="Process values from a historian, joined by time.")
]
Metrics = Annotated[Path | None, Option(metavar="FILE.json", help="Write the scores here.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work; or: processes."),
]
Seed = Annotated[int, Option(min=0, help="Seeds everything that is random.")]


@dataclass(frozen=True)
class ViewOptions:
    view_file: Annotated[
        Path | None, Option("--view", metavar="FILE.toml", help="A saved view.")
    ] = None
    region: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="The rectangle to measure, in pixels.")
    ] = None
    mm_per_px: Annotated[
        float | None, Option(help="The scale; without it lengths are in pixels.")
    ] = None
    lip_deg: Annotated[
        float | None, Option(help="Direction of the lip: 0 is right, 90 is down.")
    ] = None

    size_px: Annotated[
        str | None, Option(metavar="WxH", help="The size of picture that the view is for.")
    ] = None
    same_scene: Annotated[
        bool, Option("--same-scene", help="Other sizes show the same scene: rescale the view.")
    ] = False

    def over(self, base: "View | None" = None) -> "View":
        """Return the view file, or else `base`, with the single options laid over it."""
        from frothscope.core import InputError, View

        view = View.from_toml(self.view_file) if self.view_file else base or View()
        changes: dict[str, Any] = {"mm_per_px": self.mm_per_px, "lip_deg": self.lip_deg}
        changes = {key: value for key, value in changes.items() if value is not None}
        if self.region is not None:
            if self.region.count(",") != 3:
                raise InputError(
                    f"--region must be X,Y,W,H, such as 150,80,550,400, not {self.region!r}."
                )
            changes |= {"region": self.region.split(","), "polygon": None}
        if self.size_px is not None:
            if len(sides := re.split("[xX,\u00d7]", self.size_px)) != 2:
                raise InputError(f"--size-px must be like 1920x1080, not {self.size_px!r}.")
            changes["size_px"] = sides
        return view.replace(**changes, same_scene=self.same_scene or view.same_scene)


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(
            "write it like 2026-03-01T14:30 or 2026-03-01T14:30+08:00."
        ) from None


End = Annotated[
    datetime | None,
    Option(parser=_moment, metavar="TIME", help="With a plant file: from --start up to this time."),
]


@dataclass(frozen=True)
class VideoOptions:
    fps: Annotated[
        float | None, Option(help="Frame rate, where the source has none or a wrong one.")
    ] = None
    start: Annotated[
        datetime | None, Option(parser=_moment, metavar="TIME", help="When the recording began.")
    ] = None
    name_time: Annotated[
        str | None,
        Option(metavar="PATTERN", help="Finds the start in file names, such as %Y%m%d_%H%M%S."),
    ] = None
    bit_depth: Annotated[
        int | None,
        Option(min=8, max=16, metavar="BITS", help="How many of 16 bits the camera fills."),
    ] = None
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Cores to use; all by default.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class TableOptions:
    sheet: Annotated[str | None, Option(metavar="NAME", help="The worksheet to read.")] = None
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="How to read 01/02/2026.", show_default=False),
    ] = None
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal sign, where it is unclear.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of a CSV file, where it is unclear.")
    ] = None
    delimiter: Annotated[
        str | None, Option(metavar="SIGN", help="Between a CSV file's cells; or tab, space, none.")
    ] = None
    shifts: Annotated[
        str | None,
        Option(metavar="A=10:00,B=18:00", help="When each shift's sample is taken."),
    ] = None
    day_starts: Annotated[
        str | None,
        Option(metavar="HH:MM", help="Earlier samples stand under the date of the day before."),
    ] = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class ReadingOptions(TableOptions, VideoOptions):
    """For verbs that take recordings and tables alike."""


@dataclass(frozen=True)
class TagOptions:
    tags: Tags = None
    tag_max_age: Annotated[
        str | None,
        Option(metavar="10min", help="How long a tag's value stands; by default three intervals."),
    ] = None
    tag_time_zone: Annotated[
        str | None, Option(metavar="ZONE", help="For tags or inputs whose times state none.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self)


def with_groups(verb: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass among a verb's parameters into its fields, which become options."""
    own = inspect.signature(verb).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(verb)
    def command(**values: Any) -> None:
        gathered = {
            name: groups[name](**{key: values.pop(key) for key in fields[name]}) for name in groups
        }
        verb(**values, **gathered)

    spread = [p for name in own for p in (fields[name].values() if name in groups else [own[name]])]
    command.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in spread}
    return command


def guard_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path], *others: Path | str | None
) -> None:
    """Refuse, before any work, outputs that are inputs, each other, or cannot be written."""
    from frothscope.core import InputError, check_writable, refuse_overwrite
    from frothscope.sources import expand_patterns, find_recordings
    from frothscope.tables import is_table

    targets = [output for output in outputs if output]
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("Two outputs have the same name.")
    read = [*expand_patterns(inputs), *filter(None, others)]
    for target in targets:
        refuse_overwrite(target, read)
        if target.is_file() and not is_table(target):  # it may be a recording in an input folder
            folders = [path for path in read if Path(path).is_dir()]
            recordings = find_recordings(folders) if folders else []
            refuse_overwrite(target, [file for found in recordings for file in found.files])
        check_writable(target)


def finish(message: str, failures: Mapping[str, str]) -> None:
    """Say what was written, and end with status 1 if a source failed."""
    if message:
        typer.echo(message, err=True)
    if failures:
        typer.echo(f"Failed or cut short: {', '.join(failures)}.", err=True)
        raise typer.Exit(1)
