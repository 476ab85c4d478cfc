"""The readings that a camera's history offers for training, with its clips measured again."""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from frothscope.analysis import Meter
from frothscope.core import Frame, InputError, Setup, SourceError, View
from frothscope.descriptors import BandNetwork
from frothscope.labels import JoinRule
from frothscope.live._values import Label, to_ms
from frothscope.live.history import (
    Layout,
    Store,
    froth_span_ms,
    layouts,
    reading_before,
    reading_ids,
    readings_table,
    tags_at,
    timestamp_text,
)
from frothscope.live.processes import clip_timing
from frothscope.models import History
from frothscope.prediction import Origins, in_view, reported_assays
from frothscope.sources import cut_clips, find_recordings

_log = logging.getLogger(__name__)

#: Readings of one label are much alike, so a few, evenly spread, stand for them all.
_READINGS_PER_LABEL = 20
_MOST_CELLS = 20_000_000
#: Each takes a moment to measure, so this many are shared out among the labels.
_MOST_CLIPS = 2000

Span = tuple[int, int]


def label_spans(labels: Sequence[Label], rule: JoinRule) -> tuple[list[Span], list[Span]]:
    """Return when the froth of each label passed, and that from which its changes are taken."""
    if labels[0].end:
        periods = [(to_ms(one.start), to_ms(one.end)) for one in labels if one.end]
        return [froth_span_ms(rule, *period) for period in periods], []
    times_s = np.array([to_ms(assay.start) / 1000 for assay in labels])
    times_s = reported_assays(times_s, np.array([one.value for one in labels], float)).times_s
    starts_s, ends_s = rule.froth_span_s(times_s)
    # Where spans overlap, a reading goes to the next composite, or to the nearest grab sample.
    borders_s = ends_s[:-1] if rule.sample_window_s else (ends_s[:-1] + starts_s[1:]) / 2
    own_s = np.c_[
        np.maximum(starts_s, np.r_[0, borders_s]), np.fmin(ends_s, np.r_[borders_s, np.nan])
    ]
    history = History.of(times_s, assay_delay_s=None, lag_s=rule.lag_s)
    before_s = history.before_s(own_s) if history else own_s[:0]
    own, before = (
        [(round(start_s * 1000), round(end_s * 1000)) for start_s, end_s in spans_s]
        for spans_s in (own_s, before_s)
    )
    return own, before


def training_table(
    store: Store,
    layout: Layout,
    spans: Sequence[Span],
    clips: Mapping[int, Path],
    network: BandNetwork | None,
    *,
    is_consecutive: bool,
) -> pd.DataFrame:
    """Return some readings of each span, in the camera's present view and unit of length.

    Those that were measured as `layout` says bear its recipe, whatever their own was called.
    Of the others, those with one of `clips` are measured again.
    """
    room = _MOST_CELLS // (len(layout.columns) + len(layout.descriptors)) // len(spans)
    most = max(room if is_consecutive else min(room, _READINGS_PER_LABEL), 1)
    with store.reading() as db:
        ids: set[int] = set()
        for start_ms, end_ms in spans:
            every_ms = 0 if is_consecutive else (end_ms - start_ms) // most
            ids.update(reading_ids(db, layout.camera, start_ms, end_ms + 1, every_ms, most + 1))
        tables = [readings_table(db, ids)] if ids else []
        own = (one for one in layouts(db).values() if one.camera == layout.camera)
        tags = dict.fromkeys(name for one in own if not one.recipe for name in one.columns)
    tables = [*_measured_again(store, layout, _chosen(clips, spans), network), *tables]
    if not tables:
        raise InputError("The history holds no readings at the times of the assays or labels.")
    present = layout.provenance
    table = in_view(pd.concat(tables, ignore_index=True), present.setup.view)
    is_present = (
        Origins.of(table["recipe"], table["setup"]).eras(present, list(present.families)) == 0
    )
    table.loc[is_present, ["recipe", "setup"]] = layout.recipe, layout.setup
    places = ["source", "recipe", "timestamp", "flags", "setup"]
    table = table.reindex(
        columns=[*places, *dict.fromkeys([*layout.columns, *tags]), *layout.descriptors]
    )
    return table.sort_values("timestamp", kind="stable", ignore_index=True)


def _chosen(clips: Mapping[int, Path], spans: Sequence[Span]) -> dict[int, Path]:
    """Return a few clips of each span, evenly spread; of the latest spans if there are too many."""
    times_ms = np.array(sorted(clips), np.int64)
    # A clip's name is cut to the second.
    within = [
        times_ms[(times_ms > start - 1000) & (times_ms <= end)] for start, end in sorted(spans)
    ]
    within = [own for own in within if len(own)][-_MOST_CLIPS:]
    most = min(_MOST_CLIPS // max(len(within), 1), _READINGS_PER_LABEL)
    spread = [own[np.linspace(0, len(own) - 1, min(most, len(own))).astype(int)] for own in within]
    return {time_ms: clips[time_ms] for own in spread for time_ms in own.tolist()}


def _measured_again(
    store: Store, layout: Layout, clips: Mapping[int, Path], network: BandNetwork | None
) -> list[pd.DataFrame]:
    """Return a reading of each clip whose own was measured in an earlier way, or is gone."""
    present, tables = layout.provenance, []
    with store.reading() as db:
        known = layouts(db)
        stored = {ms: reading_before(db, layout.camera, ms + 999) for ms in clips}
        tags = {ms: tags_at(db, layout.camera, row[0]) for ms, row in stored.items() if row}
    ways = {row[1]: known[row[1]].provenance for row in stored.values() if row}
    is_earlier = {n: bool(present.changed(way, present.families)) for n, way in ways.items()}
    for time_ms, row in stored.items():
        is_own = row is not None and row[0] >= time_ms
        if row and is_own and not is_earlier[row[1]]:
            continue
        then = ways[row[1]].setup.view if row else View()
        try:
            setup = present.setup.replace(view=_completed(then, present.setup.view))
            reading = _reading(clips[time_ms], setup, network)
        except InputError as error:
            _log.warning("An evidence clip cannot be measured again: %s", error.message)
            continue
        places = {
            "source": layout.camera,
            "recipe": layout.recipe,
            "timestamp": timestamp_text(row[0] if row and is_own else time_ms),
            "setup": present.with_setup(view=setup.view).to_cell(),
        }
        tables.append(reading.assign(**(tags[time_ms] if is_own else {}) | places))
    return tables


def _reading(path: Path, setup: Setup, network: BandNetwork | None) -> pd.DataFrame:
    """Measure the end of an evidence clip. What comes before only leads up from a key frame."""
    timing, last = clip_timing(setup), deque[Frame]()
    for frame in find_recordings(path)[0].frames():
        last.append(frame)
        while (
            len(last) > timing.frames
            and (frame.time_us or 0) - (last[1].time_us or 0) >= timing.span_s * 1e6
        ):
            last.popleft()
    if not last:
        raise SourceError("it has no frames.")
    start_us = last[0].time_us or 0
    frames = (replace(frame, time_us=(frame.time_us or 0) - start_us) for frame in last)
    cut, meter = next(cut_clips(frames, setup)), Meter(setup.recipe, setup.view, network)
    reading = meter.measure(cut.clip)
    numbers = np.r_[reading.values, reading.descriptors][None]
    table = pd.DataFrame(numbers, columns=[*meter.columns, *meter.descriptor_columns])
    return table.assign(flags=" ".join(sorted(reading.flags | cut.file_flags)))


def _completed(then: View, now: View) -> View:
    """Return the view in which a clip was taken, with what the camera was told only later."""
    # A grey card that came later is not in the picture.
    own = then.model_dump(exclude_defaults=True) | {"reference_patch": then.reference_patch}
    area = {"region": None, "polygon": None} if then.region or then.polygon else {}
    return now.replace(**area | own)
