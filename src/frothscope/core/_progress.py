"""Progress bars."""

from tqdm.auto import tqdm


def progress_bar(
    description: str, *, total: float | None, unit: str = "", show: bool = True
) -> tqdm:
    """Return a bar on standard error that stays silent unless that is a terminal.

    Without a `unit`, it shows the share done and no count.
    """
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        bar_format=None if unit else "{l_bar}{bar}| {elapsed}<{remaining}",
        disable=None if show else True,
        leave=False,
    )
