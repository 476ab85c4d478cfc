"""A model fitted again, with its own options, to today's measurements."""

from collections.abc import Sequence
from typing import Unpack

from frothscope.analysis import Provenance, period_s
from frothscope.core import PathLike, Setup, View
from frothscope.labels import JoinRule
from frothscope.prediction import Data, Measuring, Model, Reader, ReadOptions, Sheet, load_model
from frothscope.training._plan import TrainingPlan
from frothscope.training._train import open_training

_KEPT_NETWORK = (
    "The model keeps its trained network, so the scores flatter it on recordings that trained that."
)


def retrain(
    model: Model | PathLike,
    data: Data,
    *,
    labels: Sheet | None = None,
    known_at_once: str | Sequence[str] = (),
    view: View | None = None,
    every_s: float | None = None,
    per_frame: bool = False,
    weights: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> Model:
    """Train and validate a model again, with its own targets, method, recipe and other options.

    Parameters
    ----------
    model : Model or path
        It is left as it is.
    data : DataFrame, path or sequence of paths
        As for `train`. Recordings are measured by today's methods. Readings from before an upgrade
        may stand beside them: those help to train, and are not scored.
    labels : path or DataFrame, optional
        The sheet, joined as in the model's training.
    known_at_once : sequence of str
        As for `train`, in place of the model's own. A model of format 1 has named none.
    view, every_s, per_frame
        How to measure recordings, if not as the model's were.
    weights : path, optional
        For a model that trained its own VGG16: the weights from which to train it anew. Without
        them it keeps its network. Nothing is downloaded.
    **options
        See `ReadOptions`.
    """
    model = model if isinstance(model, Model) else load_model(model)
    wanted = None
    if old := model.measuring:
        period = period_s(every_s, per_frame, default=old.setup.every_s)
        setup = old.setup.replace(view=old.setup.sized(view or old.setup.view), every_s=period)
        wanted = Measuring.of(Provenance.today(setup, old.band_network), old.band_network)
    plan = TrainingPlan(**model.options)
    if known_at_once:
        names = [known_at_once] if isinstance(known_at_once, str) else known_at_once
        plan = plan.replace(known_at_once=names)
    return refit(data, labels, plan, model.rule, Reader(**options), wanted, weights)


def refit(
    data: Data,
    labels: Sheet | None,
    plan: TrainingPlan,
    rule: JoinRule,
    reader: Reader,
    wanted: Measuring | None,
    weights: PathLike | None = None,
) -> Model:
    """Return a model that measures as `wanted`, if any of its readings were measured so."""
    keeps_network = plan.train_network and weights is None
    model = open_training(
        data,
        labels,
        plan.replace(train_network=False) if keeps_network else plan,
        rule,
        reader,
        setup=wanted.setup if wanted else Setup(),
        weights=weights,
        wanted=wanted,
    ).model()
    if not keeps_network:
        return model
    [sensor] = model.sensors
    record = sensor.record.model_copy(update={"notes": (*sensor.record.notes, _KEPT_NETWORK)})
    sensors = (sensor.model_copy(update={"record": record}),)
    options = model.options | {"train_network": True}
    return model.model_copy(update={"sensors": sensors, "options": options})
