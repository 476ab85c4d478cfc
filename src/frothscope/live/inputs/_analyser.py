"""An analyser's results, stored as assays."""

import logging

from frothscope.core import InputError
from frothscope.live._values import from_ms
from frothscope.live.history import Evidence, LabelEntry, Store, add_labels, find_labels
from frothscope.live.inputs._tag import Tag

_log = logging.getLogger(__name__)

_BY = "analyser"


def store_results(tag: Tag, store: Store, evidence: Evidence) -> None:
    """Store the results that wait. If the store raises, they go on waiting."""
    camera, target = tag.camera, tag.settings.name
    while tag.results:
        sampled_s, value = tag.results[0]
        own = [one for one in find_labels(store, camera, target=target, most=20) if one.by == _BY]
        # After a restart, the result that is already stored is heard again.
        if not (own and own[-1].value == value):
            entry = LabelEntry(camera, target, value, from_ms(round(sampled_s * 1000)))
            try:
                add_labels(store, evidence, [entry], _BY, replace=False)
            except InputError as error:
                _log.warning("%s: the analyser's result is refused. %s", camera, error.message)
        tag.results.popleft()
