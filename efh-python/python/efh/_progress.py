"""The progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# In seconds. Shorter work shows no bar unless one is asked for.
BEFORE_A_BAR = 0.5


@contextmanager
def progress(verbose: int | None) -> Iterator[Callable[[str, int, int | None, str], None] | None]:
    """What the engine reports to. `None` asks for a bar only where a person is likely to watch."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    due = time.monotonic() + (0 if verbose else BEFORE_A_BAR)
    bar: Any = None

    def report(work: str, done: int, total: int | None, text: str) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            # In a notebook, this import looks for widgets.
            from tqdm.auto import tqdm

            bar = tqdm(total=total, leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}|{postfix}")
        if bar is not None:
            bar.total, bar.n = total, done
            bar.set_description_str(work, refresh=False)
            bar.set_postfix_str(text)

    try:
        yield report if (is_watched if verbose is None else verbose) else None
    finally:
        if bar is not None:
            bar.close()
