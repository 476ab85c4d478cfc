"""What to learn and how, checked before any recording is measured."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from frothscope import estimators
from frothscope.core import (
    InputError,
    Settings,
    require,
)
from frothscope.labels import (
    JoinRule,
    holds_classes,
)
from frothscope.models import (
    AUTO,
    CNN_LSTMS,
    METHODS,
    PSO_RVFLN,
    Budget,
)
from frothscope.prediction import Opened
from frothscope.tables import Table, fold


class TrainingPlan(Settings):
    """What to learn, and how. A model stores it, and an older one lacks the newer fields."""

    targets: Annotated[tuple[str, ...], Field(min_length=1)]
    methods: Annotated[tuple[str, ...], Field(min_length=1)] = (AUTO,)
    inputs: tuple[str, ...] = ()
    group: str | None = None
    kind: Literal["number", "class"] | None = None
    assay_delay_s: Annotated[float, Field(gt=0)] | None = None
    known_at_once: tuple[str, ...] = ()
    budget: Budget = "default"
    window: Annotated[int, Field(ge=1, le=1000)] = 1
    activation: str = "sigmoid"
    train_network: bool = False
    frame_split: bool = False
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0

    @field_validator("methods", "activation")
    @classmethod
    def _check_known(cls, value: tuple[str, ...] | str) -> tuple[str, ...] | str:
        names, known = (
            ([value], estimators.ACTIVATIONS) if isinstance(value, str) else (value, METHODS)
        )
        if not set(names) <= set(known):
            raise ValueError(f"choose from {', '.join(known)}")
        return value


def check_before_measuring(
    plan: TrainingPlan, rule: JoinRule, sheet: Table | None, opened: Opened
) -> None:
    """Find the mistakes that would otherwise show only after minutes of work."""
    if sheet is None:
        opened.require_labels(plan.targets)
    for target in plan.targets:
        is_class_target(plan, opened.tables[0] if sheet is None else sheet, target)
    if both := {*map(fold, plan.targets)} & {*map(fold, plan.inputs)}:
        raise InputError(f"{min(both)!r} cannot be both a target and an input.")
    if sheet is not None and not opened.tables:
        for name in filter(None, [*plan.inputs, rule.key, rule.time]):
            sheet.find(name)
    if plan.known_at_once and not plan.assay_delay_s:
        raise InputError(
            "Without an assay delay, every input is taken as known at once.",
            parameter=("known_at_once", "assay_delay"),
        )
    if plan.window > 1 and CNN_LSTMS.isdisjoint(plan.methods):
        raise InputError(
            "Only a CNN-LSTM takes a window of readings.", parameter=("window", "method")
        )
    if plan.train_network and (opened.tables or PSO_RVFLN not in plan.methods):
        raise InputError(
            f"Training the network needs recordings, and the method {PSO_RVFLN}.",
            parameter=("train_network", "method"),
        )
    if CNN_LSTMS.intersection(plan.methods) or plan.train_network:
        require("torch", extra="train", purpose="Training a paper's network")


def is_class_target(plan: TrainingPlan, sheet: Table, target: str) -> bool:
    """Whether `target` holds classes. Raises if it cannot be read as the methods need it."""
    found = sheet.kind(sheet.find(target))
    if found == "empty":
        raise InputError(f"The column {target!r} of {sheet.name} is empty.")
    for_class, for_number = PSO_RVFLN in plan.methods, CNN_LSTMS.intersection(plan.methods)
    if plan.kind:
        is_class = plan.kind == "class"
    else:
        is_class = holds_classes(sheet, target) and not (for_number and found == "number")
    if (for_class and not is_class) or (for_number and is_class):
        method, held = (min(for_number), "classes") if is_class else (PSO_RVFLN, "numbers")
        raise InputError(
            f"{target!r} holds {held}, which {method} does not estimate.",
            parameter=("method", "kind"),
        )
    if not is_class:
        sheet.numbers(target)
    return is_class
