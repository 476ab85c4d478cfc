"""Getting each reading onto the disk, whatever happens to the disk, the store or the clock."""

from frothscope.live.history.recording._clock import HistoryClock
from frothscope.live.history.recording._keeper import StoreKeeper, may_be_history
from frothscope.live.history.recording._recorder import Recorder, store_reserved

__all__ = ["HistoryClock", "Recorder", "StoreKeeper", "may_be_history", "store_reserved"]
