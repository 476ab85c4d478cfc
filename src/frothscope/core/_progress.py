"""Progress bars."""

from tqdm.auto import tqdm


def progress_bar(description: str, *, total: float | None, unit: str, show: bool = True) -> tqdm:
    """Return a bar on standard error that stays silent unless that is a terminal."""
    return tqdm(
        desc=description, total=total, unit=unit, disable=None if show else True, leave=False
    )
