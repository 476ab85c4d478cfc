"""From tables of plant history to a response file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from threadpoolctl import threadpool_limits

from frothscope.advice.dynamics._air import AirCurve, air_curve
from frothscope.advice.dynamics._effects import Effects, find_effects
from frothscope.advice.dynamics._record import (
    CellTables,
    where_known,
    without_holds,
    without_stops,
)
from frothscope.advice.dynamics._response import ResponseFile
from frothscope.advice.dynamics._signal import Signal
from frothscope.advice.dynamics._wording import duration, number
from frothscope.core import InputError, PathLike
from frothscope.tables import fold

MOST_SETTINGS = 8
_FEWEST_ROWS = 20
#: Longer records are averaged down to these many rows.
_MOST_ROWS, _MOST_SETTING_ROWS = 50_000, 200_000
_RECOVERY, _AIR_RATE = "air_recovery_pct", "air_rate_m3_h"


@dataclass(frozen=True, repr=False)
class Identified:
    """The answer of `identify`.

    Attributes
    ----------
    response : ResponseFile
        The target, and an `effect` for each setting.
    air : AirCurve or None
        Air recovery against air rate, where the record shows it. If not, a note says why.
    notes : list of str
        Rows that were left out, and what else a reader should know.
    """

    response: ResponseFile
    air: AirCurve | None
    notes: list[str]
    fitted: Effects
    settings: dict[str, Signal]
    #: Whether its times count from 1970 in UTC, and not by an unknown zone's clock.
    is_zoned: bool
    #: The reason for each recording that failed or was cut short.
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        """The effects, one to a row."""
        return pd.DataFrame([effect.model_dump() for effect in self.response.effect])

    def save(self, path: PathLike) -> None:
        """Write the response file."""
        self.response.save(path)

    def __repr__(self) -> str:
        target = self.fitted.target
        lines = [f"{self.response.target}: {len(target)} values over {duration(target.span_s)}."]
        for one in self.response.effect:
            if one.status == "good" and one.gain_lower and one.gain_upper:
                lines.append(
                    f"{one.input}: gain {number(one.gain)} ({number(one.gain_lower)} to "
                    f"{number(one.gain_upper)}), delay {duration(one.delay_s)}, "
                    f"time constant {duration(one.time_constant_s)}."
                )
            else:
                lines.append(f"{one.input}: uncertain. {one.reason}")
        return "\n".join([*lines, *([self.air.verdict] if self.air else []), *self.notes])


def identify_tables(
    tables: CellTables, target: str, vary: Sequence[str], *, froth: Collection[str], same_row: bool
) -> Identified:
    """Find the effect of each of `vary`. `froth` names the quantities that a camera measures."""
    target, vary = tables.find(target), list(dict.fromkeys(map(tables.find, vary)))
    _check_names(target, vary, froth)
    whole = tables.signal(target, of_picture=fold(target) in froth)
    results = whole if fold(target) in froth else without_holds(whole)
    signals = {name: tables.signal(name).thinned(_MOST_SETTING_ROWS) for name in vary}
    running, given = without_stops(results, signals)
    known, settings = where_known(running, given)
    notes = _left_out(target, len(whole) - len(results), "only repeat the one before")
    notes += _left_out(target, len(results) - len(running), "fall in or just after a stop")
    notes += _left_out(target, len(running) - len(known), "fall where a setting is unknown")
    if len(known) < _FEWEST_ROWS:
        raise InputError(
            f"It takes at least {_FEWEST_ROWS} values of {target} at times when the settings are "
            f"known, and there are {len(known)}. {' '.join(notes)}".strip()
        )
    if known.values.min() == known.values.max():
        raise InputError(f"{target} never changes, so nothing can show an effect on it.")
    averaged = known.averaged(_MOST_ROWS)
    mean_s = averaged.period_s if len(averaged) < len(known) else 0.0
    if mean_s:
        notes.append(f"{target} is averaged over {duration(mean_s)}.")
    with threadpool_limits(1):
        fitted = find_effects(averaged, settings, same_row=same_row, mean_s=mean_s)
    notes += _left_out(target, len(averaged) - len(fitted.target), "are lone spikes")
    response = ResponseFile(target=target, effect=tuple(fitted.effects))
    air = _air(tables, signals) if tables.has(_RECOVERY) else None
    if isinstance(air, str):
        air, notes = None, [*notes, f"There is no curve of air recovery. {air}"]
    return Identified(response, air, notes, fitted, settings, tables.is_zoned)


def _check_names(target: str, vary: Sequence[str], froth: Collection[str]) -> None:
    if not 0 < len(vary) <= MOST_SETTINGS:
        raise InputError(f"Name 1 to {MOST_SETTINGS} settings.", parameter="vary")
    if target in vary:
        raise InputError(f"{target} cannot be both the target and a setting.", parameter="vary")
    if measured := [name for name in vary if fold(name) in froth]:
        raise InputError(
            f"{measured[0]} is an effect of the settings, and would take the credit for their "
            "work. Leave it out, or make it the target.",
            parameter=("vary", "target"),
        )


def _left_out(target: str, count: int, why: str) -> list[str]:
    return [f"{count} values of {target} {why}, and are left out."] * bool(count)


def _air(tables: CellTables, settings: Mapping[str, Signal]) -> AirCurve | str:
    """Return the curve of air recovery, or why there is none."""
    airs = [name for name in settings if re.search(r"(?<![a-z])air", name.lower())]
    if not (tables.has(_AIR_RATE) or len(airs) == 1):
        return f"It takes a column {_AIR_RATE}, or one setting with 'air' in its name."
    rate = tables.find(_AIR_RATE) if tables.has(_AIR_RATE) else airs[0]
    try:
        recovery = tables.signal(_RECOVERY, of_picture=True)
        settings = {**settings, rate: settings.get(rate) or tables.signal(rate)}
    except InputError as error:  # an empty column, which nobody asked for
        return error.message
    recovery, settings = where_known(*without_stops(recovery, settings))
    if len(recovery) < _FEWEST_ROWS:
        return (
            f"It takes {_FEWEST_ROWS} values of {_RECOVERY} at times when the settings are known, "
            f"and there are {len(recovery)}."
        )
    return air_curve(rate, settings, recovery)
