"""The reference pages, written from the code. Each text is added to its page in docs/reference."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer

import frothscope
from frothscope import live
from frothscope.analysis import catalogue
from frothscope.cli._app import app

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
#: The everyday names come before the papers' parts.
_FIRST = ("analyze", "train", "load_model", "Model", "View", "summarize", "advise", "report")
#: Begins the note for those who read a page's source.
_UNBUILT = "The [built manual]"


def commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"frothscope {name}")
        usage = " ".join(command.collect_usage_pieces(context))
        yield f"## {name}\n\n`frothscope {name} {usage}`\n\n{inspect.cleandoc(command.help)}"
        records = filter(None, (one.get_help_record(context) for one in command.params))
        yield _table(("Option", "Meaning"), ((f"`{flag}`", text) for flag, text in records))


def python() -> Iterator[str]:
    for module, names in (
        (frothscope, frothscope.__all__),
        (live, ["Monitor", "export", "shift_report"]),
    ):
        yield f"## {module.__name__}"
        for name in sorted(names, key=lambda name: [*_FIRST, name].index(name)):
            is_class = inspect.isclass(getattr(module, name))
            kind, options = ("class", "\n   :members:") if is_class else ("function", "")
            yield f"```{{eval-rst}}\n.. auto{kind}:: {module.__name__}.{name}{options}\n```"


def quantities() -> Iterator[str]:
    rows = (
        (f"`{name}`", one.label, one.unit or one.scale, one.meaning)
        for name, one in catalogue().items()
        if "_mm" not in name
    )
    yield _table(("Column", "Shown as", "Unit", "Meaning"), rows)


def plant_file() -> Iterator[str]:
    yield from _section(live.Plant, "", "Top level")


def _meanings(model: type[BaseModel]) -> dict[str, str]:
    """Return each key's `#:` comment, or else its entry among the docstring's parameters."""
    entries = re.findall(r"^(\w.*?) : .*\n((?: +.*\n?)+)", inspect.getdoc(model) or "", re.M)
    return {key: text for keys, text in entries for key in keys.split(", ")} | {
        key: " ".join(lines)
        for owner in reversed(model.__mro__)
        if owner.__module__.startswith("frothscope")
        for (name, key), lines in ModuleAnalyzer.for_module(owner.__module__)
        .find_attr_docs()
        .items()
        if name == owner.__name__
    }


def _section(model: type[BaseModel], path: str, title: str) -> Iterator[str]:
    """Yield a table of one section's keys, and then its own sections."""
    comments = _meanings(model)
    rows, inner = [], []
    for key, field in model.model_fields.items():
        if nested := next(_models(field.annotation), None):
            kinds = list(_parts(field.annotation))
            name = path + key + ".NAME" * any(getattr(k, "__origin__", 0) is dict for k in kinds)
            is_list = any(getattr(kind, "__origin__", 0) in (tuple, list) for kind in kinds)
            inner.append((nested, f"{name}.", f"`[[{name}]]`" if is_list else f"`[{name}]`"))
            if key not in comments:  # otherwise it may also be a name or a path
                continue
        default = "needed" if field.is_required() else _as_toml(field.default)
        # The rules of an optional key stand inside its annotation.
        optional = get_args(field.annotation)[:1] if field.default is None else ()
        rules = [r for k in optional for f in get_args(k) for r in getattr(f, "metadata", ())]
        bounds = [
            f"{words} {getattr(rule, bound):,.10g}"
            for rule in (*field.metadata, *rules)
            for bound, words in _BOUNDS.items()
            if getattr(rule, bound, None) is not None
        ]
        choices = (get_args(k) for k in _parts(field.annotation) if get_origin(k) is Literal)
        allowed = ", ".join([*bounds, *map(_as_toml, next(choices, ()))])
        if key not in comments:
            raise ValueError(f"{model.__name__}.{key} needs a #: comment, for the reference.")
        rows.append((f"`{key}`", default, allowed, comments[key]))
    yield f"## {title}\n\n" + _table(("Key", "Default", "Allowed", "Meaning"), rows)
    for section in inner:
        yield from _section(*section)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    return (p for p in _parts(annotation) if inspect.isclass(p) and issubclass(p, BaseModel))


def _as_toml(value: object) -> str:
    is_empty = value in (None, (), {}, "") or isinstance(value, BaseModel)
    return "" if is_empty else f"`{json.dumps(value, default=str)}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


def _append(app: Sphinx, page: str, source: list[str]) -> None:
    for write in (commands, python, quantities, plant_file):
        if page == f"reference/{write.__name__.replace('_', '-')}":
            source[0] = "\n\n".join([source[0].partition(_UNBUILT)[0], *write()])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _append)
    return {"parallel_read_safe": True}
