from ._child import Child as Child
from ._child import ChildLost as ChildLost
from ._frames import cut_raw_clip as cut_raw_clip
from ._supervisor import Supervisor as Supervisor
from ._worker import MeasureJob as MeasureJob
from ._worker import MeasureResult as MeasureResult
from ._worker import MeterSpec as MeterSpec
from ._worker import clip_timing as clip_timing
