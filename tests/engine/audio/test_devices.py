import threading
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

from engine import AudioClip, AudioSource, GameObject
from engine.audio import speakers
from engine.audio.sound import Sound
from tests.engine.sounds import largest_jump, onset, sine


class Queue:
    """A device that plays only when it is told to."""

    def __init__(self):
        self.waiting = np.zeros((0, 2), np.float32)
        self.was_filled = threading.Event()

    def queued(self):
        return len(self.waiting)

    def replace(self, samples, beyond):
        self.waiting = samples[len(samples) - beyond - self.queued() :]
        self.was_filled.set()

    def play(self, count):
        played, self.waiting = np.split(self.waiting, [count])
        return played[:, 0]

    def close(self):
        pass


@pytest.fixture
def live(play, monkeypatch):
    queue = Queue()
    monkeypatch.setattr(speakers, "Device", lambda *settings, records: queue)
    player = play("objects: []", headless=False)
    Sound.current().is_audible = True
    source = GameObject("Speaker").AddComponent(AudioSource)
    source.clip, source.loop = AudioClip.FromArray(sine(100, 0.1, 44100), 44100), True
    return player, queue, source


def test_a_change_is_heard_at_once_though_much_is_queued(live):
    player, queue, source = live
    heard = []
    for action in (None, source.Play, None, lambda: setattr(source, "volume", 0.5), source.Stop, None):
        action and action()
        player.step(0.05)
        assert queue.queued() > 20000
        heard.extend(queue.play(2400))
    heard = np.array(heard[2400 + 1024 :])
    assert np.abs(heard[:4800] - sine(100, 0.1)).max() < 1e-3
    assert np.abs(heard[5040:7200] - sine(100, 0.15, level=0.25)[5040:]).max() < 1e-3
    assert not heard[7440:].any() and largest_jump(heard) < 0.01


def test_a_pause_holds_every_sound_until_the_next_frame(live):
    player, queue, source = live
    source.ignoreListenerPause = True
    source.Play()
    player.step(0.05)
    queue.play(2400)
    Sound.current().use().hold()
    assert not queue.play(9600)[2400:].any()
    player.step(0.05)
    assert queue.play(4800).any() and source.isPlaying


def test_a_clip_that_has_just_ended_is_not_revived_by_loop(live):
    player, queue, source = live
    source.loop = False
    source.Play()
    player.step(0.05)
    queue.play(5000)
    source.loop = True
    player.step(0.05)
    assert not source.isPlaying


def test_quitting_as_a_clip_ends_lets_the_device_finish_it(live, monkeypatch):
    player, queue, source = live
    source.loop, heard = False, []
    source.Play()
    while source.isPlaying:
        player.step(0.01)
        heard.extend(queue.play(240))
    monkeypatch.setattr(speakers, "sleep", lambda seconds: heard.extend(queue.play(int(seconds * 48000))))
    Sound.current().use().close()
    wave = sine(100, 0.1)
    assert len(heard) >= onset(np.array(heard)) - onset(wave) + len(wave)


def test_sound_goes_on_while_no_frame_comes(live):
    player, queue, source = live
    source.Play()
    player.step(0.05)
    heard = []
    for _ in range(4):
        queue.was_filled.clear()
        heard.extend(queue.play(20000))
        assert queue.was_filled.wait(20)
    wave = sine(100, 78000 / 48000)
    delay = onset(np.array(heard)) - onset(wave)  # On a busy machine the thread queues silence before the first frame.
    assert np.abs(heard[delay:][: len(wave)] - wave).max() < 1e-3


@pytest.mark.exhaustive
def test_a_window_plays_through_a_slow_frame(probe, launch, display):
    body = """
        def Update(self):
            import time
            end = time.monotonic() + (Time.frameCount == 3)
            while time.monotonic() < end: pass
            if not self.GetComponent(AudioSource).isPlaying: Application.Quit()
    """
    scene = probe(body, beside="AudioSource: {clip: a.wav}")
    soundfile.write("a.wav", wave := sine(440, 1.5), 48000, "FLOAT")
    process = launch(scene, DISPLAY=display, SDL_AUDIODRIVER="disk", SDL_DISKAUDIOFILE="heard.raw")
    assert process.communicate(timeout=60) == ("", "")
    heard = np.fromfile("heard.raw", np.float32)[::2]
    assert np.array_equal(heard[onset(heard) - onset(wave) :][: len(wave)], wave)


@pytest.mark.exhaustive
def test_a_machine_with_no_devices_runs_in_silence(probe, launch, display):
    body = """
        def Start(self): self.clips = [Microphone.Start(None, False, 0.05, 8000) for _ in range(2)]
        def Update(self):
            if not (self.GetComponent(AudioSource).isPlaying or Microphone.IsRecording(None)):
                Debug.Log((Microphone.devices, bool(self.clips[1].GetData().any())))
                Application.Quit()
    """
    scene = probe(body, beside="AudioSource: {clip: a.wav}")
    soundfile.write("a.wav", sine(440, 0.1), 48000)
    output, errors = launch(scene, DISPLAY=display, SDL_AUDIODRIVER="missing").communicate(timeout=60)
    assert output == "([], False)\n"
    assert [line.partition(" could")[0] for line in errors.splitlines()] == [
        "warning: No microphone",
        "warning: No sound device",
    ]


def test_a_microphone_fills_its_clip(probe, launch):
    scene = probe("""
        def Start(self): self.clip = Microphone.Start(Microphone.devices[0], False, 0.1, 16000)
        def Update(self):
            if not Microphone.IsRecording(None):
                numpy.save("heard.npy", self.clip.GetData())
                Application.Quit()
    """)
    (counts := np.arange(1, 160000, dtype=np.float32) / 2**18).tofile("voice.raw")
    process = launch(scene, "--headless", SDL_AUDIODRIVER="disk", SDL_DISKAUDIOFILEIN="voice.raw")
    assert process.communicate(timeout=60) == ("", "")
    heard = np.load("heard.npy")
    assert np.array_equal(heard, counts[round(heard[0] * 2**18) - 1 :][:1600])


def test_a_window_opens_no_device_for_a_scene_with_no_sound(play, monkeypatch):
    monkeypatch.setattr(speakers, "open_speakers", opened := Mock())
    player = play("objects: []", 0, headless=False)
    Sound.current().is_audible = True
    player.step(0.1)
    opened.assert_not_called()


def test_a_scene_with_no_sound_imports_no_sound_library(probe, launch):
    scene = probe("def OnDestroy(self): Debug.Log({'soundfile', 'pygame', 'av'} & set(os.sys.modules))")
    assert launch(scene, "--headless", "--frames", 2).communicate(timeout=60) == ("set()\n", "")
