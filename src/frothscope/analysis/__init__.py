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
from frothscope.analysis._snapshots import Snapshot, snapshot, velocity_arrows
from frothscope.analysis._stages import (
    AshStages,
    ConditionStages,
    Portrait,
    ash_stages,
    condition_stages,
    first_clips,
    lbp_top_variants,
    take_portraits,
)

__all__ = [
    "AshStages",
    "ConditionStages",
    "Meter",
    "Portrait",
    "Provenance",
    "Reading",
    "Snapshot",
    "SourceOptions",
    "Sources",
    "analyze",
    "ash_stages",
    "band_network",
    "catalogue",
    "condition_stages",
    "describe",
    "descriptor_columns",
    "encoded",
    "first_clips",
    "lbp_top_variants",
    "measure_recordings",
    "period_s",
    "quantities",
    "readings_table",
    "segment",
    "snapshot",
    "take_portraits",
    "velocity_arrows",
    "write_readings",
]
