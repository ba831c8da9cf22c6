"""The mixing desk, which keeps the mix in step with the frames or with the speakers."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.audio.cues import Controls, Cue
from engine.audio.listener import AudioListener, Hearing
from engine.audio.mixer import Mixer
from engine.audio.soundtracks import Soundtracks
from engine.frame import run_state
from engine.media.samples import Samples

if TYPE_CHECKING:
    from engine.audio.speakers import Speakers

MOST_HEARD = 32
"""As in Unity, the others play on in silence."""

Wishes = dict[Cue, Controls | None]
"""What is asked of each cue in this frame. None is for one that has ended."""


class Desk:
    def __init__(self, begun: list[str], now: int) -> None:
        """It adds the name of each clip that it plays to `begun`."""
        self.mixer = Mixer()
        self.mixer.now = now
        self.soundtracks = Soundtracks(self.play)
        self._begun = begun
        self._cues: list[Cue] = []
        self._speakers: Speakers | None = None
        self._has_sought_speakers = False
        self._before_frame = Mixer()
        """With it, a frame is mixed only if someone asks."""

    def play(self, name: str, cue: Cue) -> None:
        self._begun.append(name)
        self._cues.append(cue)

    def seek_speakers(self) -> None:
        if not self._has_sought_speakers:
            from engine.audio.speakers import open_speakers

            self._has_sought_speakers, self._speakers = True, open_speakers(self.mixer)

    def end_frame(self, length: int) -> None:
        """`length` is in samples. It does not count where the speakers keep the time."""
        if self._speakers and not run_state.current().fixed_clock:
            self._speakers.revise(partial(self._obey, self._prepare_cues(self._speakers.lead)))
            return
        self._obey(self._prepare_cues(0))
        self._before_frame = self.mixer.copy()
        self.mixer.advance(length)
        if self._speakers:
            self._speakers.append(self.frame_samples(length))

    def hold(self) -> None:
        """Every sound waits where it is, until the next frame ends."""
        if self._speakers and not run_state.current().fixed_clock:
            wishes = self._prepare_cues(0)
            for controls in filter(None, wishes.values()):
                controls.is_held = True
            self._speakers.revise(partial(self._obey, wishes))

    def frame_samples(self, length: int) -> Samples:
        return self._before_frame.ahead(length)

    def close(self) -> None:
        speakers, self._speakers = self._speakers, None
        if speakers:
            speakers.close()

    def _prepare_cues(self, lead: int) -> Wishes:
        if not self._cues:
            return {}
        ears = Hearing.current().ears()
        wishes = {cue: None if cue.is_over else cue.controls(ears) for cue in self._cues}
        playing = [(cue, controls) for cue, controls in wishes.items() if controls]
        self._cues = [cue for cue, _ in playing]
        if len(playing) > MOST_HEARD:
            playing.reverse()  # Of equals, the newest are heard.
            playing.sort(key=lambda each: each[0].rank(each[1]))
        for rank, (cue, controls) in enumerate(playing):
            controls.gains = controls.gains * np.float32(AudioListener.volume if rank < MOST_HEARD else 0)
            cue.prepare(controls, lead)
        return wishes

    def _obey(self, wishes: Wishes) -> bool:
        """Returns whether the mix ahead has changed."""
        changes = [cue.obey(controls, self.mixer) for cue, controls in wishes.items()]
        return any(changes)
