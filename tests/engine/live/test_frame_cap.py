import pytest

from engine.live import frame_cap
from engine.live.frame_cap import FrameCap


@pytest.fixture
def play_frames(monkeypatch):
    """Gives the time between frames that take the given times, on a clock whose sleeps run over."""

    def play_frames(fps, work, oversleep=0.0007):
        now = [100.0]
        monkeypatch.setattr(frame_cap, "perf_counter", lambda: now[0])
        monkeypatch.setattr(frame_cap, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds + oversleep))
        cap, steps = FrameCap(fps), []
        for seconds in work:
            steps.append(cap.wait())
            now[0] += seconds
        return steps[1:]

    return play_frames


@pytest.mark.parametrize("fps", [0.5, 60, 144, 240, 700])
def test_the_rate_is_the_cap(play_frames, fps):
    steps = play_frames(fps, [0.0005] * 1000)
    assert fps * 0.999 < len(steps) / sum(steps) <= fps


def test_no_burst_follows_a_long_frame(play_frames):
    assert play_frames(100, [0, 2, 0, 0, 0], oversleep=0) == pytest.approx([0.01, 2, 0.01, 0.01])


def test_it_never_waits_where_the_screen_is_slower(play_frames):
    assert play_frames(60, [1 / 59.94] * 100) == pytest.approx([1 / 59.94] * 99)
