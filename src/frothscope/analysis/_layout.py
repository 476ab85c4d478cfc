"""Readings as rows: packed for keeping, and laid out as users see them."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache

import pandas as pd
import pyarrow as pa

from frothscope.analysis._meter import Meter, Reading
from frothscope.analysis._provenance import Provenance
from frothscope.batch import Visit
from frothscope.core import Setup

# A column for each of 6,000 descriptors would make small files slow.
_PACKED = pa.schema(
    {
        "source": pa.string(),
        "frame": pa.int64(),
        "time_s": pa.float64(),
        "timestamp": pa.string(),
        "flags": pa.string(),
        "size_px": pa.list_(pa.int32()),
        "values": pa.large_list(pa.float64()),
        "descriptors": pa.large_list(pa.float32()),
    }
)


def packed(visits: Sequence[Visit[Reading]]) -> pa.Table:
    """Return a row for each reading, with its numbers in two lists."""
    columns = [
        [visit.source for visit in visits],
        [visit.frame for visit in visits],
        [None if visit.time_us is None else visit.time_us / 1e6 for visit in visits],
        [_timestamp(visit) for visit in visits],
        [" ".join(sorted(visit.file_flags | visit.result.flags)) for visit in visits],
        [visit.result.size_px for visit in visits],
        [visit.result.values for visit in visits],
        [visit.result.descriptors for visit in visits],
    ]
    return pa.table(columns, schema=_PACKED)


def laid_out(rows: pa.Table, meter: Meter, setup: Setup) -> pd.DataFrame:
    """Return packed rows with a column for each number, and with how they were measured."""

    def numbers(column: str, names: list[str]) -> pd.DataFrame:
        flat = rows[column].combine_chunks().flatten().to_numpy()
        return pd.DataFrame(flat.reshape(len(rows), len(names)), columns=names, copy=True)

    @cache
    def setup_cell(*size_px: int) -> str:
        return Provenance.today(setup.replace(size_px=size_px), meter.network).to_cell()

    places = rows.drop_columns(["size_px", "values", "descriptors"]).to_pandas()
    places.insert(1, "recipe", meter.label)
    parts = [
        places,
        numbers("values", meter.columns),
        numbers("descriptors", meter.descriptor_columns),
        pd.DataFrame({"setup": [setup_cell(*size) for size in rows["size_px"].to_pylist()]}),
    ]
    return pd.concat(parts, axis=1)


def _timestamp(visit: Visit[Reading]) -> str | None:
    if visit.start is None or (visit.time_us is None and visit.frame > 0):
        return None
    moment = visit.start + timedelta(microseconds=visit.time_us or 0)
    return moment.isoformat(timespec="milliseconds")
