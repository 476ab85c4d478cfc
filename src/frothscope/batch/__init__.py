"""Visiting every clip of many recordings, on all cores or on a cluster, with checkpoints."""

from frothscope.batch._checkpoints import Checkpoints
from frothscope.batch._chunks import ChunkResult, Visit
from frothscope.batch._dask import Cluster, worker_name
from frothscope.batch._scheduler import Schedule

__all__ = ["Checkpoints", "ChunkResult", "Cluster", "Schedule", "Visit", "worker_name"]
