"""Plays the mix in real time.

Half a second is always queued, so a slow frame leaves no gap. When a script changes something, all but the first
moments of the queue are mixed again, so the change is heard at once.
"""

import sys
import threading
from collections.abc import Callable
from time import sleep

import numpy as np

from engine.audio.mixer import RAMP, Mixer
from engine.audio.sdl import BUFFER, Device, NoDeviceError, warn_once
from engine.frame import run_state
from engine.media.samples import RATE, Samples

LEAD, SOON, SETTLED = RATE // 2, RATE // 20, 2 * BUFFER
"""In samples: all that is queued, what is mixed first, and what the device may take while that is being mixed."""
THREAD_NAME = "speakers"
QUICK_SWITCH = 1e-4


def open_speakers(mixer: Mixer) -> "Speakers | None":
    try:
        return Speakers(Device(None, RATE, 2, records=False), mixer)
    except NoDeviceError as error:
        warn_once(f"No sound device could be opened ({error}), so the scene plays in silence.")
        return None


class Speakers:
    lead = LEAD

    def __init__(self, device: Device, mixer: Mixer) -> None:
        self._device, self._mixer = device, mixer
        self._plan: Samples = np.zeros((0, 2), np.float32)
        """What was last queued. The device has played its beginning by now."""
        self._plan_end = mixer.now
        self._lock, self._closing = threading.RLock(), threading.Event()
        if not run_state.current().fixed_clock:
            threading.Thread(target=self._stand_in_for_slow_frames, name=THREAD_NAME, daemon=True).start()

    def revise(self, change: Callable[[], bool]) -> None:
        """`change` acts on the mixer at the first moment that can still be changed, and says whether it did."""
        with self._lock:
            played = self._plan_end - self._device.queued()
            self._mixer.advance(max(min(played + SETTLED, self._plan_end) - self._mixer.now, 0))
            if has_changed := change():
                self._queue(self._mixer.ahead(SOON))
            if has_changed or self._plan_end - played < LEAD * 0.9:
                self._queue(self._mixer.ahead(LEAD))

    def append(self, samples: Samples) -> None:
        """For a mix that follows a fixed clock. It can only be played as it comes."""
        if not (queued := self._device.queued()):
            self._device.put(np.zeros((SOON, 2), np.float32))
        if queued < LEAD + len(samples):
            self._device.put(samples)

    def close(self) -> None:
        self._closing.set()
        try:
            if self._plan.any():  # The mixer runs ahead, so the device may still have to play a voice that has ended.
                self.revise(self._fade_out)
                sleep((SETTLED + RAMP + BUFFER) / RATE)
        finally:
            with self._lock:
                self._device.close()

    def _fade_out(self) -> bool:
        for voice in self._mixer.voices:
            voice.leave()
        return True

    def _queue(self, samples: Samples) -> None:
        """They take the place of the plan from the mixer's present on, for as long as they last."""
        start = len(self._plan) - (self._plan_end - self._mixer.now)
        beyond = max(start + len(samples) - len(self._plan), 0)
        plan = np.concatenate([self._plan[:start], samples, self._plan[start + len(samples) :]])
        self._plan, self._plan_end = plan[max(start - SETTLED, 0) :], self._plan_end + beyond
        self._device.replace(self._plan, beyond)

    def _stand_in_for_slow_frames(self) -> None:
        while not self._closing.wait(SOON / RATE):
            with self._lock:
                if not self._closing.is_set() and self._device.queued() < LEAD * 0.7:
                    # NumPy lets go of Python's lock in each call, and a busy script would keep it for 5 ms each time.
                    usual = sys.getswitchinterval()
                    sys.setswitchinterval(QUICK_SWITCH)
                    try:
                        self.revise(lambda: False)
                    finally:
                        sys.setswitchinterval(usual)
