"""The running plant: it builds the parts, starts them, answers for them and stops them."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Self, Unpack

import pandas as pd

from frothscope.core import InputError, PathLike, View
from frothscope.live._alarms import Alarms
from frothscope.live._camera_setup import CameraSetup
from frothscope.live._camera_state import CameraState
from frothscope.live._check import camera_setups
from frothscope.live._config import Plant
from frothscope.live._retrain import ModelFiles, Retrainer
from frothscope.live._simulated_bank import SimulatedBank
from frothscope.live._values import (
    Alarm,
    CameraInfo,
    Health,
    Label,
    LabelImport,
    LabelPage,
    Latest,
    ModelFile,
    Photo,
    Retraining,
    Trend,
)
from frothscope.live.history import (
    RECENT_CLIPS_S,
    Choices,
    Evidence,
    ImportOptions,
    LabelEntry,
    Retention,
    StoreError,
    StoreKeeper,
    TargetNames,
    add_labels,
    find_imports,
    find_labels,
    import_sheet,
    remember_rule,
    remove_import,
    remove_label,
    trend,
)
from frothscope.live.inputs import configured_links, configured_tags, store_results
from frothscope.live.outputs import Output, configured_outputs
from frothscope.live.processes import Supervisor
from frothscope.live.review import LabelSearch, search_labels
from frothscope.models import Record

_log = logging.getLogger(__name__)


class Monitor:
    """Everything but HTTP. Enter it to start; leave it to stop. All methods are thread-safe.

    A fault of the caller, such as an unknown camera or an unfit model, raises `InputError`. A
    change that the disk cannot take raises `StoreError`, and has then not been made.
    """

    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self._stopping = threading.Event()
        self._changing = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._outputs: list[Output] = []
        self._model_files = ModelFiles(plant)

    def __enter__(self) -> Self:
        plant = self.plant
        self._started_s = time.monotonic()
        with ExitStack() as stack:
            self._evidence = Evidence(plant)
            self._keeper = stack.enter_context(StoreKeeper(plant.store, self._evidence))
            self._store, self._recorder = self._keeper.store, self._keeper.recorder
            self._tags = configured_tags(plant)
            self._states = {
                camera_setup.camera.name: CameraState(
                    camera_setup,
                    self._store,
                    self._recorder,
                    self._evidence,
                    [tag for tag in self._tags if tag.camera == camera_setup.camera.name],
                )
                for camera_setup in camera_setups(plant, self._store)
            }
            with suppress(StoreError):  # what the plant file has overruled must not come back
                for state in self._states.values():
                    state.camera_setup.choices.save(self._store, state.camera_setup.camera)
            self._alarms = Alarms(plant, self._store, self._evidence)
            stack.callback(self._alarms.save)
            self._announce()
            self._retention = Retention(plant, self._store, self._stopping)
            self._retrainer = stack.enter_context(Retrainer(plant))
            self._bank = plant.simulation and SimulatedBank(plant, plant.simulation, self._tags)
            if self._bank:
                stack.enter_context(self._bank.running())
            self._links = configured_links(plant, self._tags)
            for link in self._links:
                stack.enter_context(link.running())
            self._outputs = configured_outputs(plant, list(self.cameras().values()))
            for output in self._outputs:
                stack.enter_context(output.running(self))
            self._supervisor = stack.enter_context(Supervisor(plant, list(self._states.values())))
            stack.callback(self._stop_chores)
            self._repeat(self._watch, every_s=0.25)
            self._repeat(self._keep_store, every_s=1)
            self._repeat(self._keep_tags, every_s=1)
            self._repeat(self._follow_assays, every_s=5)
            self._repeat(self._tidy, every_s=300)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    # The present

    def cameras(self) -> dict[str, CameraInfo]:
        """Return each camera's view, quantities and targets, in the plant file's order."""
        return {name: state.info() for name, state in self._states.items()}

    def latest(self, camera: str) -> Latest:
        """Return the present values, estimates, tags and advice. They turn bad when stale."""
        return self._state(camera).latest("the monitor has stopped" * self._stopping.is_set())

    def photo(self, camera: str) -> Photo | None:
        """Return the last outlined picture, or None before the first. It draws nothing.

        Pictures are drawn with each reading for half a minute after this call, as far as there is
        time to spare, and otherwise once a minute. So show its `timestamp`.
        """
        return self._state(camera).photo()

    def health(self) -> Health:
        """Return the counters and the state of the monitor's own parts."""
        problems = [f"{t.name} has stopped" for t in self._all_threads() if not t.is_alive()]
        problems += filter(None, [self._recorder.fault])
        return Health(
            ok=not problems,
            problems=tuple(problems),
            uptime_s=time.monotonic() - self._started_s,
            cameras={name: state.counters() for name, state in self._states.items()},
            active_alarms=sum(alarm.cleared is None for alarm in self.alarms()),
            store_bytes=self._store.size_bytes(),
            unsaved_readings=self._recorder.unsaved,
            lost_readings=self._recorder.lost,
            outputs={output.name: output.is_up for output in self._outputs},
            inputs={link.name: link.is_up for link in self._links},
        )

    def set_simulated(self, camera: str, setting: str, value: float) -> None:
        """Change a setting of one of the demo's cells."""
        if not self._bank:
            raise InputError("This plant is not simulated, and frothscope never writes to one.")
        self._bank.set(camera, setting, value)

    # History

    def trend(
        self, camera: str, names: Sequence[str], start: datetime, end: datetime, points: int = 600
    ) -> Trend:
        """Return about `points` steps (2 to 2,000) of quantities, tags and any `series`.

        A step is never shorter than the camera's period. A name with no history gives only None.
        """
        return trend(self._store, self.plant, camera, names, start, end, points)

    def add_assay(
        self,
        camera: str,
        target: str,
        value: float,
        sampled: datetime,
        *,
        point: str = "",
        replace: bool | None = None,
        by: str = "",
    ) -> Label:
        """Store a laboratory result. The same result a second time changes nothing.

        If another is stored for that time, `replace` says whether it is replaced or kept as a
        repeat; None raises `LabelConflict`. Another stream's `point` makes a target of its own.
        """
        target = self._target_names().of(camera, target, point, is_class=False)
        return self._add(LabelEntry(camera, target, value, sampled), by, replace)

    def label_period(
        self,
        camera: str,
        target: str,
        value: str,
        start: datetime,
        end: datetime,
        *,
        replace: bool | None = None,
        by: str = "",
    ) -> Label:
        """Store that a target, such as `condition`, was `value` from `start` to `end`.

        Periods that it overlaps are removed if `replace`, and otherwise raise `LabelConflict`.
        """
        target = self._target_names().of(camera, target, is_class=True)
        return self._add(LabelEntry(camera, target, value, start, end), by, replace)

    def import_labels(
        self,
        source: PathLike | pd.DataFrame,
        /,
        *,
        replace: bool | None = None,
        by: str = "",
        **options: Unpack[ImportOptions],
    ) -> list[Label]:
        """Store all of a sheet's assays or periods, or none. See `live.import_labels`."""
        parts = self.plant, self._store, self._evidence, self._target_names()
        labels = import_sheet(*parts, source, by, replace, **options)
        self._take_up_labels()
        return labels

    def imports(self) -> list[LabelImport]:
        """Return the latest imports, newest first."""
        return find_imports(self._store)

    def undo_import(self, import_id: int) -> LabelImport:
        """Remove what an import added, and bring back what it replaced."""
        undone = remove_import(self._store, import_id)
        self._take_up_labels()
        return undone

    def labels(self, camera: str, *, most: int = 100) -> list[Label]:
        """Return the latest assays and labelled periods, newest first."""
        return find_labels(self._store, self.plant.named(camera).name, most=most)[::-1]

    def search_labels(self, camera: str, **search: Unpack[LabelSearch]) -> LabelPage:
        """Return one page of all assays and labelled periods, and which of them are outliers."""
        return search_labels(self._store, self.plant.named(camera).name, **search)

    def correction(self, camera: str, target: str, label_ids: Collection[int]) -> str:
        """Say what some stored assays of a target do to its estimates, or why they do nothing."""
        return self._state(camera).correction(target, label_ids)

    def remove_label(self, label_id: int) -> None:
        """Remove a mistaken assay or labelled period."""
        remove_label(self._store, label_id)
        self._take_up_labels()

    # Alarms

    def alarms(self) -> list[Alarm]:
        """Return the alarms that are active, or have cleared unacknowledged; newest first."""
        return self._alarms.standing()

    def past_alarms(self, camera: str | None = None, *, most: int = 200) -> list[Alarm]:
        """Return the latest alarms in any state, of one camera or of all; newest first."""
        return self._alarms.past(camera and self.plant.named(camera).name, most)

    def acknowledge(self, alarm_id: int, *, by: str = "") -> Alarm:
        """Note that an operator has seen an alarm. It works with a full disk too."""
        return self._alarms.acknowledge(alarm_id, by)

    # Views and models

    def set_view(self, camera: str, view: View, *, stop_models: bool = False) -> None:
        """Measure in `view` from the next clip on, also after a restart.

        It is refused if it does not fit the picture, or if an alarm needs a quantity that it would
        not give. A model that does not fit it raises `UnfitModel`, or is stopped if `stop_models`.
        The camera stays held to its size of picture, unless the view names another, or all that is
        in pixels has been set anew.
        """
        self._state(camera).check_view(view)
        self._rearrange(camera, lambda old: old.choices.with_view(view), stop_models)

    def models(self, camera: str) -> tuple[list[ModelFile], list[str]]:
        """Return every model that the camera has, and why any file of them cannot be read."""
        return self._model_files.of(self._state(camera).camera_setup)

    def record(self, camera: str, target: str) -> Record:
        """Return what validation found for the running model of a target."""
        return self._state(camera).camera_setup.model_of(target).sensor.record

    def retrain(self, camera: str, target: str) -> Retraining:
        """Start to train a model of `target` on the camera's history, in another process.

        One runs at a time. `retraining` tells how it goes; nothing changes until `switch_model`.
        """
        return self._retrainer.start(self._state(camera).camera_setup, target)

    def retraining(self, camera: str) -> Retraining | None:
        """Return the camera's last retraining since the start, or one that a restart cut off."""
        return self._retrainer.last(self.plant.named(camera).name)

    def switch_model(self, camera: str, target: str, path: PathLike | None = None) -> None:
        """Estimate `target` with the retrained model, or the one in `path`, from the next clip on.

        The choice outlasts a restart. A model that does not fit the camera is refused.
        """
        file = self._retrainer.result(camera, target) if path is None else path
        self._rearrange(camera, lambda camera_setup: camera_setup.switched(target, file))
        self._retrainer.note_switch(camera, Path(file).name)

    def stop_model(self, camera: str, target: str) -> None:
        """Make the estimates of `target` bad until the next switch, also after a restart."""
        self._rearrange(camera, lambda camera_setup: camera_setup.stopped(target))

    def switch_back(self, camera: str, target: str) -> None:
        """Go back to the model before the last switch. Doing so again undoes it."""
        self._rearrange(camera, lambda camera_setup: camera_setup.switched_back(target))

    def _rearrange(
        self, camera: str, change: Callable[[CameraSetup], Choices], stop_unfit: bool = False
    ) -> None:
        state = self._state(camera)
        with self._changing:
            old = state.camera_setup
            new = old.changed(self.plant, change(old), may_stop=old.models if stop_unfit else ())
            new.choices.save(self._store, old.camera)
            state.rearrange(new)
        with suppress(StoreError):
            self._note_windows()

    def _state(self, camera: str) -> CameraState:
        return self._states[self.plant.named(camera).name]

    def _target_names(self) -> TargetNames:
        estimated = {
            name: {target: bool(known.classes) for target, known in info.targets.items()}
            for name, info in self.cameras().items()
        }
        return TargetNames(self.plant, self._store, estimated)

    def _add(self, entry: LabelEntry, by: str, replace: bool | None) -> Label:
        [label] = add_labels(self._store, self._evidence, [entry], by, replace)
        self._take_up_labels()
        return label

    def _take_up_labels(self) -> None:
        with suppress(StoreError):  # the change is made, and the chore will try again
            self._follow_assays()

    # Chores

    def _watch(self) -> None:
        self._alarms.update(
            {name: state.latest() for name, state in self._states.items()}, self._recorder.fault
        )
        self._alarms.save()

    def _keep_store(self) -> None:
        self._keeper.tend()
        self._announce()

    def _keep_tags(self) -> None:
        for state in self._states.values():
            state.store_tags()
        for tag in self._tags:
            store_results(tag, self._store, self._evidence)

    def _announce(self) -> None:
        while self._keeper.events:
            self._alarms.announce(*self._keeper.events.popleft())

    def _follow_assays(self) -> None:
        for state in self._states.values():
            state.follow_assays()

    def _note_windows(self) -> None:
        for name, state in self._states.items():
            for running in state.camera_setup.models.values():
                for rule in running.rules:
                    remember_rule(self._store, name, rule)

    def _tidy(self) -> None:
        self._evidence.prune(self._keeper.clock.ago_ms(RECENT_CLIPS_S))
        self._note_windows()  # if that fails, nothing is pruned
        self._retention.prune(self._keeper.clock)

    def _repeat(self, chore: Callable[[], None], *, every_s: float) -> None:
        def loop() -> None:
            while not self._stopping.is_set():
                try:
                    chore()
                except (StoreError, OSError) as error:
                    _log.warning("%s", error)
                self._stopping.wait(every_s)

        thread = threading.Thread(target=loop, name=chore.__name__.strip("_"), daemon=True)
        thread.start()
        self._threads.append(thread)

    def _stop_chores(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _all_threads(self) -> list[threading.Thread]:
        links = [thread for link in self._links for thread in link.threads]
        links += [output.thread for output in self._outputs]
        return [*self._threads, *self._supervisor.threads, *links]
