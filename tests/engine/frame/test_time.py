import pytest

from engine import GameObject, MonoBehaviour, Time


class Steps(MonoBehaviour):
    def Awake(self):
        self.seen = []

    def FixedUpdate(self):
        self.seen.append((Time.time, Time.fixedTime, Time.deltaTime))


@pytest.mark.parametrize("fps", [10, 50, 60, 144])
def test_fixed_steps_do_not_drift_at_any_frame_rate(play, fps):
    player = play("objects: []", frames=0, fps=fps)
    steps = GameObject().AddComponent(Steps)
    for _ in range(10 * fps + 1):
        player.step()
    assert steps.seen == [(index * 0.02, index * 0.02, 0.02) for index in range(501)]
    assert (Time.time, Time.deltaTime, Time.realtimeSinceStartup) == (10, 1 / fps, 10)


def test_the_time_scale_spares_unscaled_time_and_ends_with_the_run(play):
    player = play("objects: []", fps=4)
    steps = GameObject().AddComponent(Steps)
    Time.timeScale, Time.fixedDeltaTime = 0, 0.25
    player.step()
    assert (Time.time, Time.deltaTime, Time.unscaledTime, Time.unscaledDeltaTime) == (0, 0, 0.25, 0.25)
    assert steps.seen == []
    Time.timeScale = 2
    player.step()
    assert (Time.time, Time.deltaTime, Time.unscaledTime) == (0.5, 0.5, 0.5)
    assert steps.seen == [(0.25, 0.25, 0.25), (0.5, 0.5, 0.25)]
    play("objects: []")
    assert (Time.timeScale, Time.fixedDeltaTime, Time.unscaledTime) == (1, 0.02, 0)


def test_in_a_window_a_long_frame_is_capped_but_real_time_is_not(play):
    player = play("objects: []", headless=False)
    steps = GameObject().AddComponent(Steps)
    player.step(elapsed=600)
    assert (len(steps.seen), Time.unscaledDeltaTime) == (16, 600)
    assert 0 < Time.realtimeSinceStartup < 600


@pytest.mark.parametrize("name", ["timeScale", "fixedDeltaTime", "realtimeSinceStartup"])
def test_a_test_can_patch_it(name):
    before = getattr(Time, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Time, name, 0.125)
        assert getattr(Time, name) == 0.125
    assert getattr(Time, name) == before
