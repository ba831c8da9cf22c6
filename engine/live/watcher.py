"""Notices when a file that the scene has read is saved."""

from pathlib import Path
from time import monotonic

from engine.base import watched

POLL_SECONDS = 0.2


class Watcher:
    """It polls, which needs no thread and also works on network drives and in containers."""

    def __init__(self) -> None:
        self._due = 0.0
        self._last_seen: dict[Path, watched.Stamp] = {}

    def saved_files(self) -> list[Path]:
        """Those that have changed and then stayed the same for a moment, as a large file takes a while to write."""
        if monotonic() < self._due:
            return []
        self._due = monotonic() + POLL_SECONDS
        now = {path: watched.stamp_of(path) for path in list(watched.stamps)}
        changed = {path: stamp for path, stamp in now.items() if stamp != watched.stamps[path]}
        is_settled, self._last_seen = changed == self._last_seen, changed
        if not is_settled:
            return []
        watched.stamps.update(changed)
        return list(changed)
