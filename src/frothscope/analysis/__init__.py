"""The only route from frames to readings."""

from frothscope.analysis._analyze import (
    SourceOptions,
    Sources,
    analyze,
    measure_recordings,
    period_s,
    readings_table,
    write_readings,
)
from frothscope.analysis._catalogue import catalogue, describe
from frothscope.analysis._meter import (
    Meter,
    Reading,
    band_network,
    descriptor_columns,
    quantities,
)
from frothscope.analysis._overlay import encoded
from frothscope.analysis._provenance import Provenance
from frothscope.analysis._segment import segment
from frothscope.analysis._snapshots import Snapshot, snapshot, take_snapshots

__all__ = [
    "Meter",
    "Provenance",
    "Reading",
    "Snapshot",
    "SourceOptions",
    "Sources",
    "analyze",
    "band_network",
    "catalogue",
    "describe",
    "descriptor_columns",
    "encoded",
    "measure_recordings",
    "period_s",
    "quantities",
    "readings_table",
    "segment",
    "snapshot",
    "take_snapshots",
    "write_readings",
]
