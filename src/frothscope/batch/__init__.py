"""Visiting every clip of many recordings, on all cores or on a cluster, with checkpoints."""

from frothscope.batch._checkpoints import Checkpoints
from frothscope.batch._chunks import ChunkResult, Visit
from frothscope.batch._dask import Cluster
from frothscope.batch._scheduler import Schedule
from frothscope.batch._workers import PROCESSES, worker_name

__all__ = ["PROCESSES", "Checkpoints", "ChunkResult", "Cluster", "Schedule", "Visit", "worker_name"]
