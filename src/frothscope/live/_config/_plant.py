"""The plant and its cameras."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from frothscope.core import (
    PRESETS,
    InputError,
    PathLike,
    Recipe,
    Section,
    Settings,
    View,
    load_recipe,
    spelt_as,
)
from frothscope.live._camera_options import FILE_OPTIONS, check_options
from frothscope.live._config._fields import (
    Existing,
    Placed,
    Port,
    Text,
    existing,
    once,
    placed,
    plant_folder,
)
from frothscope.live._config._listeners import Modbus, Mqtt, OpcUa, Web
from frothscope.live._config._tags import AdviceSettings, ServerAddress, TagServer, TagSettings
from frothscope.live._secrets import expanded, with_encoded_login

_KINDS: dict[str, Literal["rtsp", "usb", "genicam", "simulator"]] = {
    "rtsp://": "rtsp",
    "rtsps://": "rtsp",
    "usb:": "usb",
    "genicam:": "genicam",
    "simulator:": "simulator",
}


class AlarmRule(Section):
    """A `[[camera.alarm]]`: limits on a number, or classes of a condition."""

    #: What the operator sees.
    name: Text
    #: A quantity, a target or a tag.
    value: Text
    #: It is raised above this value.
    above: float | None = None
    #: It is raised below this value.
    below: float | None = None
    #: How far back inside its limit the value must come for the alarm to clear.
    hysteresis: Annotated[float, Field(ge=0)] = 0.0
    #: In place of limits: it is raised while the target is one of these classes.
    classes: tuple[str, ...] = ()
    #: How long its cause must last. A class alarm also waits this long to clear.
    delay_s: Annotated[float, Field(ge=0)] = 30.0

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if bool(self.classes) == (self.above is not None or self.below is not None):
            raise ValueError("an alarm needs either limits (above, below) or classes")
        if None not in (self.above, self.below) and (
            (self.above or 0) - (self.below or 0) <= 2 * self.hysteresis
        ):
            raise ValueError("above must exceed below by more than twice the hysteresis")
        return self


class CameraSettings(Section):
    """A `[[camera]]`."""

    #: Up to 40 letters, digits, `-` and `_`. The history and the outputs go by it.
    name: Annotated[
        str,
        spelt_as(
            r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}",
            "write it like rougher-1: up to 40 letters (A to Z), digits, - and _, with no spaces",
        ),
    ]
    #: An `rtsp://` or `rtsps://` address, `usb:DEVICE`, `genicam:SERIAL`, a video file or
    #: `simulator:SEED`. It is never shown, since some cameras take their password in the path.
    source: SecretStr
    #: The GenTL producer (.cti) of a GenICam camera.
    driver: Existing | None = None
    #: FFmpeg's options for an RTSP or USB camera, or the features of a GenICam one.
    options: dict[str, str | bool | int | float] = {}
    #: Seconds from one reading to the next.
    every_s: Annotated[float, Field(ge=1, le=3600)] = 5.0
    #: A table, or the path of a view file.
    view: View = View()
    #: A preset's name, a file or a table. By default, that of its models, or else `default`.
    recipe: Recipe | None = None
    #: Files from `train`, which must share a recipe.
    models: tuple[Existing, ...] = ()
    #: The share of each assay's error that the correction takes up; 0 turns it off.
    bias_gain: Annotated[float, Field(ge=0, le=1)] = 0.3
    #: What assay sheets call the stream that this froth becomes. Without it: `concentrate`, `conc`,
    #: `froth`, `product`, `clean coal`, or a sheet's only point unless that names feed, tailings or
    #: refuse.
    sample_point: Text | None = None
    #: How long the camera may be bad, or its window dirty, before that alarm is raised.
    fault_delay_s: Annotated[float, Field(ge=0)] = 30.0
    alarm: tuple[AlarmRule, ...] = ()
    tag: tuple[TagSettings, ...] = ()
    advice: AdviceSettings | None = None
    #: The control room shows a bank's cells side by side, in the order of the file. By default, the
    #: name without its closing number.
    bank: Text | None = None

    @property
    def kind(self) -> Literal["rtsp", "usb", "genicam", "simulator", "file"]:
        source = self.source.get_secret_value()
        return next((kind for start, kind in _KINDS.items() if source.startswith(start)), "file")

    @property
    def process_tags(self) -> tuple[str, ...]:
        """The names of its tags, but for analysers'."""
        return tuple(tag.name for tag in self.tag if not tag.assay)

    @field_validator("source")
    @classmethod
    def _check_source(cls, secret: SecretStr) -> SecretStr:
        source = secret.get_secret_value()
        if source.startswith("simulator:") and not re.fullmatch(r"simulator:\d{1,9}", source):
            raise ValueError("the simulator takes a seed, as in simulator:1")
        if source.startswith(("rtsp://", "rtsps://")):
            return SecretStr(with_encoded_login(source))
        if source.startswith(tuple(_KINDS)):
            return secret
        if not os.path.isfile(placed(source)):  # noqa: PTH113, as it never raises with the name
            raise ValueError(f"it is no file, nor does it begin with one of {', '.join(_KINDS)}")
        return SecretStr(str(placed(source)))

    @field_validator("options")
    @classmethod
    def _place_files(cls, options: dict[str, Any]) -> dict[str, Any]:
        files = options.keys() & FILE_OPTIONS
        return options | {name: str(existing(placed(options[name]))) for name in files}

    @field_validator("view", mode="before")
    @classmethod
    def _read_view(cls, view: Any) -> Any:
        return View.from_toml(placed(view)) if isinstance(view, str) else view

    @field_validator("recipe", mode="before")
    @classmethod
    def _read_recipe(cls, recipe: Any) -> Any:
        if not isinstance(recipe, str):
            return recipe
        return load_recipe(recipe if recipe in PRESETS else placed(recipe))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        check_options(self.kind, self.options)
        once("tag name", [tag.name for tag in self.tag])
        once("alarm name", ["camera", "dirty_window", *(rule.name for rule in self.alarm)])
        if (self.kind == "genicam") != (self.driver is not None):
            raise ValueError("a genicam: source, and no other, needs driver: its maker's .cti file")
        return self


class HistoryLimits(Section):
    """`[history]`. Readings with an assay or a label outlive these limits."""

    #: How long readings and tags are kept.
    keep_days: Annotated[float, Field(gt=0, le=36500)] = 90.0
    #: How long the condition paper's descriptors are kept.
    descriptor_days: Annotated[float, Field(gt=0, le=36500)] = 7.0
    #: An assay keeps the readings of this long before it, or more if a model needs them. Raise it
    #: if you collect composites and have no model yet.
    before_assay_s: Annotated[float, Field(ge=0, le=1e9)] = 1800.0
    #: Disk space for evidence clips; 0 keeps none.
    evidence_gb: Annotated[float, Field(ge=0)] = 5.0
    #: Seconds from one evidence clip to the next.
    evidence_every_s: Annotated[float, Field(ge=1)] = 300.0


class Simulation(Section):
    """`[simulation]`: cells to practise on, which answer 20 times as fast as real ones."""

    #: Where their settings are served over OPC UA on loopback, as `ns=2;s=CAMERA.SETTING`.
    opcua_port: Port | None = None
    #: By camera, the settings that differ from the usual at the start.
    cells: dict[str, dict[str, float]]

    @field_validator("cells")
    @classmethod
    def _check_settings(cls, cells: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        from frothscope.simulate import SimulatedCell

        for settings in cells.values():
            for name, value in settings.items():
                SimulatedCell().set(name, value)
        return cells


class _AnyTables(Settings):
    model_config = ConfigDict(extra="allow")


class Plant(Settings):
    """A plant file. `Plant.from_toml` takes its paths from the file's folder."""

    #: The history: on a local disk, for one monitor at a time. Evidence clips and retrained models
    #: go into folders beside it.
    store: Annotated[Placed, Field(validate_default=True)] = Path("history.db")
    #: For sheets and options whose times state none, such as "Australia/Perth".
    time_zone: str | None = None
    #: Measuring processes; by default one per core.
    jobs: Annotated[int, Field(ge=1, le=256)] | None = None
    #: A folder with VGG16's model.safetensors, for a recipe that needs it and has no model.
    weights: Existing | None = None
    history: HistoryLimits = HistoryLimits()
    simulation: Simulation | None = None
    camera: Annotated[tuple[CameraSettings, ...], Field(min_length=1)]
    web: Web = Web()
    opcua: OpcUa | None = None
    mqtt: Mqtt | None = None
    modbus: Modbus | None = None
    tag_server: tuple[TagServer, ...] = ()

    @classmethod
    def from_toml(cls, path: PathLike, *, need_secrets: bool = True) -> Self:
        """Read a plant file, with each `${NAME}` taken from the environment.

        Without `need_secrets`, sources and passwords may name variables that are not set. Such a
        plant is for work on its history only.
        """
        tables = _AnyTables.from_toml(path).model_dump()
        token = plant_folder.set(Path(path).absolute().parent)
        try:
            return cls(**expanded(tables, need_secrets=need_secrets))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        finally:
            plant_folder.reset(token)

    def folder(self, purpose: str) -> Path:
        """Return the folder beside the store that holds `evidence` or `models`."""
        return self.store.with_name(f"{self.store.stem}-{purpose}")

    def named(self, name: str) -> CameraSettings:
        """Return the camera of that name."""
        for camera in self.camera:
            if camera.name == name:
                return camera
        names = ", ".join(camera.name for camera in self.camera)
        raise InputError(f"There is no camera {name!r:.60}. The plant has {names}.")

    def tag_servers(self) -> dict[ServerAddress, TagServer]:
        """Return each server that a tag is read from, with its one login."""
        given = {one.address: one.with_login_of(one.source) for one in self.tag_server}
        servers: dict[ServerAddress, TagServer] = {}
        for tag in (tag for camera in self.camera for tag in camera.tag):
            known = servers.get(tag.server) or given.get(tag.server) or TagServer(source=tag.source)
            servers[tag.server] = known.with_login_of(tag.source)
        return servers

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        from frothscope.labels import zone_of

        return name and zone_of(name).key

    @field_validator("camera")
    @classmethod
    def _show_cells(
        cls, cameras: tuple[CameraSettings, ...], info: ValidationInfo
    ) -> tuple[CameraSettings, ...]:
        """Name the file through which each simulated cell shows its froth to its camera."""
        store, simulation = info.data.get("store"), info.data.get("simulation")
        if not (store and simulation):
            return cameras

        def shown(camera: CameraSettings) -> CameraSettings:
            file = store.with_name(f"{store.stem}-simulated-{camera.name}.json")
            return camera.model_copy(update={"options": {"froth": str(file)}})

        return tuple(shown(one) if one.name in simulation.cells else one for one in cameras)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        once("camera name", [camera.name.lower() for camera in self.camera])
        for name in self.simulation.cells if self.simulation else ():
            if self.named(name).kind != "simulator":
                raise ValueError(f"{name} has a source of its own, so take it out of [simulation]")
        servers = self.tag_servers()
        once("tag_server", [str(one.address) for one in self.tag_server if one.address.host])
        # A slip in its address would leave the tags' own server without its encryption.
        if unused := [one.address for one in self.tag_server if one.address not in servers]:
            raise ValueError(f"no tag has the source {unused[0]} of a [[tag_server]]")
        for server in servers.values():
            server.check()
        if self.modbus:
            for name in self.modbus.units:
                self.named(name)
            if not self.modbus.units and self.camera[1:]:
                raise ValueError(
                    "[modbus] needs each camera's unit number, such as "
                    f"units = {{ {self.camera[0].name} = 1, {self.camera[1].name} = 2 }}"
                )
        return self

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        """Say where the fault is, but never repeat a text or a table: it may hold a password."""
        # A misspelt key is also a missing one, but its spelling is what to tell.
        for fault in error.errors():
            if fault["type"] == "extra_forbidden":
                line: Any = {"type": fault["type"], "loc": fault["loc"], "input": None}
                return super()._explain(ValidationError.from_exception_data("", [line]))
        fault = error.errors()[0]
        if not (place := ".".join(map(str, fault["loc"]))):
            return super()._explain(error)
        reason = cls._reason(error)
        return f"{place}: {reason}{'' if reason.endswith('?') else '.'}"
