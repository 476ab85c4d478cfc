"""The name under which an assay or a label is stored."""

import re
from collections.abc import Mapping

from frothscope.core import InputError
from frothscope.live._config import Plant
from frothscope.live.history._store import Store
from frothscope.tables import fold

#: What sheets call the stream that the froth becomes, unless the plant file says otherwise.
_FROTH_POINTS = {
    *("concentrate", "conc", "con", "froth", "cleancoal", "product"),
    *("concentrado", "konzentrat", "精矿", "精煤"),
}


class TargetNames:
    """Each camera's targets, as its models or else its history spell them.

    `estimated` holds, by camera, whether each target of its models is a class.
    """

    def __init__(
        self, plant: Plant, store: Store, estimated: Mapping[str, Mapping[str, bool]]
    ) -> None:
        self._plant, self.estimated = plant, estimated
        stored = store.rows("SELECT DISTINCT camera, target FROM labels")
        modelled = [(camera, target) for camera, own in estimated.items() for target in own]
        self._known = {(camera, _key(target)): target for camera, target in [*stored, *modelled]}

    def is_known(self, name: str) -> bool:
        return any((camera.name, _key(name)) in self._known for camera in self._plant.camera)

    def of(self, camera: str, name: str, point: str = "", *, is_class: bool) -> str:
        """Return the target. Another stream's is one of its own, such as `feed_ash_pct`."""
        named = self._plant.named(camera).sample_point
        if _key(point) not in ("", _key(camera), *([_key(named)] if named else _FROTH_POINTS)):
            name = "_".join([*re.findall(r"\w+", fold(point)), self._spelt(camera, name)])
        target = self._known.setdefault((camera, _key(name)), self._spelt(camera, name))
        if self.estimated.get(camera, {}).get(target, is_class) != is_class:
            raise InputError(f"{target} is {'a number' if is_class else 'a class of a period'}.")
        return target

    def _spelt(self, camera: str, name: str) -> str:
        has_unit = re.fullmatch(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)+", name)  # known only in lower case
        return self._known.get((camera, _key(name)), name.lower() if has_unit else name)


def _key(name: str) -> str:
    """Make `Ash (%)`, `Ash_pct` and `ash_pct` one, but not `+0.5 mm` and `-0.5 mm`."""
    plain = re.sub(r"%|per ?cent", "pct", fold(name))
    return re.sub(r"[\s_,/()\[\]]|[.-](?!\d)", "", plain)
