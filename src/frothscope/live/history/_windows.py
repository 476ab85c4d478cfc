"""Which froth a camera's labels speak of, by the rules of the models that it has run."""

from frothscope.labels import JoinRule
from frothscope.live.history._store import Store


def froth_span_ms(rule: JoinRule, start_ms: int, end_ms: int | None = None) -> tuple[int, int]:
    """Return the first and the last moment of an assay's froth, or of a labelled period's."""
    first_s, last_s = rule.froth_span_s(start_ms / 1000, None if end_ms is None else end_ms / 1000)
    return round(first_s * 1000), round(last_s * 1000)


def join_rules(store: Store, camera: str) -> list[JoinRule]:
    """Return the rule of a grab sample, and that of each model that the camera has run."""
    rows = store.rows("SELECT lag_s, window_s FROM sample_windows WHERE camera = ?", [camera])
    return [JoinRule(), *(JoinRule(lag_s=lag, sample_window_s=span or None) for lag, span in rows)]


def remember_rule(store: Store, camera: str, rule: JoinRule) -> None:
    """From now on, keep the readings and clips that this rule gives to each label."""
    own = JoinRule(lag_s=rule.lag_s, sample_window_s=rule.sample_window_s or None)
    if own not in join_rules(store, camera):
        with store.writing() as db:
            row = (camera, own.lag_s, own.sample_window_s or 0)
            db.execute("INSERT OR IGNORE INTO sample_windows VALUES (?, ?, ?)", row)
