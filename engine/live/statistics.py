"""Frame and inference times, averaged for reading."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from engine.frame import run_state
from engine.graphics.device import device

SECONDS_PER_READING = 0.5


class Statistics:
    def __init__(self) -> None:
        self.is_shown = False
        self.rows: list[tuple[str, str]] = []
        self._start_reading()

    def toggle(self) -> None:
        self.is_shown, self.rows = not self.is_shown, []
        self._start_reading()

    @contextmanager
    def timing_frame(self, *, for_others: bool = False) -> Iterator[None]:
        """Timing waits for the GPU, so it is done only while these figures, or those of the workers, are shown."""
        if not (self.is_shown or for_others):
            yield
            return
        state, start = run_state.current(), perf_counter()
        state.inference_seconds = self._inference
        try:
            yield
        finally:
            state.inference_seconds = None
        device().finish()
        self._frames += 1
        self._work += perf_counter() - start
        if self.is_shown and (not self.rows or perf_counter() - self._since >= SECONDS_PER_READING):
            self._finish_reading()

    def _start_reading(self) -> None:
        self._since, self._frames, self._work = perf_counter(), 0, 0.0
        self._inference: defaultdict[str, float] = defaultdict(float)

    def _finish_reading(self) -> None:
        times = {"Frame": self._work, "Inference": sum(self._inference.values())}
        times |= {f"   {worker}": seconds for worker, seconds in self._inference.items()}
        rate = ("Frames a second", f"{self._frames / (perf_counter() - self._since):.1f}")
        self.rows = [rate, *((name, f"{1000 * seconds / self._frames:.1f} ms") for name, seconds in times.items())]
        self._start_reading()
