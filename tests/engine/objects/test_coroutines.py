import gc
from contextlib import contextmanager

import pytest

from engine import (
    Awaitable,
    GameObject,
    IJob,
    MonoBehaviour,
    Time,
    WaitForEndOfFrame,
    WaitForFixedUpdate,
    WaitForSeconds,
    WaitForSecondsRealtime,
    WaitUntil,
    WaitWhile,
)

pytestmark = pytest.mark.filterwarnings("error")


class Nothing(IJob):
    def Execute(self): ...


@pytest.fixture
def player(play):
    """At 10 frames a second, after its first."""
    return play("objects: []", fps=10)


@pytest.fixture
def host(player):
    return GameObject("Host").AddComponent(MonoBehaviour)


def step(player, frames):
    for _ in range(frames):
        player.step()
    assert not player.failed


def skip(frames):
    for _ in range(frames):
        yield None


async def skip_async(frames):
    for _ in range(frames):
        await Awaitable.NextFrameAsync()


@contextmanager
def noting_exit(log, note):
    try:
        yield
    finally:
        log.append(note)


def test_the_order_within_a_frame(play):
    log = []

    class Everything(MonoBehaviour):
        def Start(self):
            for wait in (WaitForEndOfFrame(), WaitForFixedUpdate()):
                self.StartCoroutine("Repeat", wait)
            while True:
                log.append("Start")
                yield

        def Repeat(self, wait):
            while True:
                yield wait
                log.append(type(wait).__name__)

        def FixedUpdate(self):
            log.append("FixedUpdate")

        async def Update(self):
            log.append("Update")
            await Awaitable.NextFrameAsync()
            log.append("awaited")

        def LateUpdate(self):
            log.append("LateUpdate")

    player = play("objects: []", frames=0, fps=50)
    GameObject().AddComponent(Everything)
    step(player, 2)
    assert " ".join(log) == (
        "Start FixedUpdate WaitForFixedUpdate Update LateUpdate WaitForEndOfFrame "
        "FixedUpdate WaitForFixedUpdate Update Start awaited LateUpdate WaitForEndOfFrame"
    )


@pytest.mark.parametrize(
    ("wait", "frames"),
    [
        (lambda host: None, 1),
        (lambda host: WaitForSeconds(0), 1),
        (lambda host: WaitForSeconds(0.1 + 0.2), 6),
        (lambda host: Awaitable.WaitForSecondsAsync(0.11), 3),
        (lambda host: WaitForSecondsRealtime(0.3), 3),
        (lambda host: WaitUntil(lambda: Time.frameCount == 5), 4),
        (lambda host: WaitWhile(lambda: Time.frameCount < 4), 3),
        (lambda host: skip(0), 0),
        (lambda host: skip(2), 2),
        (lambda host: iter([None, skip(2)]), 3),
        (lambda host: skip_async(2), 2),
        (lambda host: host.StartCoroutine(skip(2)), 2),
        (lambda host: host.StartCoroutine(skip_async(0)), 0),
        (lambda host: Nothing().Schedule(), 1),
    ],
)
def test_how_long_each_wait_takes_at_half_speed(player, host, wait, frames):
    Time.timeScale, resumed = 0.5, []

    def routine():
        yield wait(host)
        resumed.append(Time.frameCount - 1)

    host.StartCoroutine(routine())
    step(player, 8)
    assert resumed == [frames]


def test_results_and_exceptions_reach_the_line_that_yielded(player, host):
    log = []

    def divide(by):
        yield None
        return 6 / by

    def routine():
        log.append((yield divide(2)))
        with pytest.raises(ZeroDivisionError):
            yield iter([divide(0)])
        log.append("caught")

    host.StartCoroutine(routine())
    step(player, 2)
    assert log == [3, "caught"]


@pytest.mark.parametrize("started", [False, True])
def test_deep_nesting_does_not_overflow_the_stack(player, host, started):
    ended = []

    def descend(depth):
        yield None
        if depth:
            yield host.StartCoroutine(descend(depth - 1)) if started else descend(depth - 1)
        ended.append(depth)

    Time.timeScale = 0
    host.StartCoroutine(descend(1100))
    step(player, 1101)
    assert ended == list(range(1101))


@pytest.mark.parametrize(
    "stop",
    [
        lambda player, host, routine, coroutine: host.StopCoroutine(coroutine),
        lambda player, host, routine, coroutine: host.StopCoroutine(routine),
        lambda player, host, routine, coroutine: host.StopCoroutine("outer"),
        lambda player, host, routine, coroutine: host.StopAllCoroutines(),
        lambda player, host, routine, coroutine: (host.gameObject.SetActive(False), host.gameObject.SetActive(True)),
        lambda player, host, routine, coroutine: player.world.end(),
    ],
)
def test_stopping_closes_from_the_inside_out_but_disabling_does_not_stop(player, host, stop):
    log = []

    async def inner():
        with noting_exit(log, "inner"):
            while True:
                await Awaitable.NextFrameAsync()
                log.append("frame")

    def outer():
        with noting_exit(log, "outer"):
            yield inner()

    coroutine = host.StartCoroutine(routine := outer())
    host.enabled = False
    step(player, 1)
    stop(player, host, routine, coroutine)
    assert log == ["frame", "inner", "outer"]
    step(player, 2)
    assert len(log) == 3


def test_one_that_stops_itself_runs_to_its_next_yield_and_frees_its_waiters(player, host):
    log = []

    def quitter():
        with noting_exit(log, "closed"):
            yield None
            host.gameObject.SetActive(False)
            log.append("on")
            yield skip_async(1)
            log.append("too far")

    async def waiter():
        await host.StartCoroutine(quitter())
        log.append("freed")

    GameObject().AddComponent(MonoBehaviour).StartCoroutine(waiter())
    step(player, 3)
    with pytest.raises(RuntimeError, match="'Host' while that is inactive"):
        host.StartCoroutine(skip_async(1))
    gc.collect()
    assert log == ["on", "closed", "freed"]


def test_shutdown_closes_coroutines_before_on_disable(player):
    log = []

    class Holder(MonoBehaviour):
        async def OnEnable(self):
            await self.Hold("enabled")

        async def Hold(self, note):
            with noting_exit(log, note):
                await Awaitable.WaitForSecondsAsync(100)

        def OnDisable(self):
            log.append("OnDisable")
            self.StartCoroutine(self.Hold("late"))

    GameObject().AddComponent(Holder)
    player.Dispose()
    assert (log, player.failed) == (["enabled", "OnDisable", "late"], False)


def test_a_script_keeps_its_own_names(player):
    class Mixin:
        def StopCoroutine(self):
            return "mixed in"

    class Own(MonoBehaviour, Mixin):
        FixedUpdate: bool = True

        def StartCoroutine(self):
            return "own"

        def Start(self):
            self.StopAllCoroutines = self._coroutines = None
            yield None
            self.resumed = True

    class ByHand(MonoBehaviour):
        def FixedUpdate(self, seconds): ...

    own = GameObject().AddComponent(Own)
    with pytest.warns(RuntimeWarning, match="takes no arguments"):
        own.gameObject.AddComponent(ByHand)
    step(player, 2)
    own.gameObject.SetActive(False)
    assert (own.StartCoroutine(), own.StopCoroutine(), own.resumed) == ("own", "mixed in", True)


def test_an_async_awake_that_fails_at_once_disables_the_component(player):
    class Broken(MonoBehaviour):
        async def Awake(self):
            raise RuntimeError

    assert not GameObject().AddComponent(Broken).enabled


BROKEN_JOB = "class Broken(IJob):\n    def Execute(self): 1 / 0\n"


@pytest.mark.parametrize(
    ("body", "heading", "part"),
    [
        ("def Start(self):\n    yield\n    1 / 0", "5: ZeroDivisionError in Probe.Start on 'Thing'", ""),
        ("def Start(self): self.StartCoroutine(self.Go())\nasync def Go(self): 1 / 0", "4: Zero", "Probe.Go on"),
        ("def Start(self):\n    try: yield WaitForSeconds(9)\n    finally: 1 / 0", "5: ZeroDivisionError", ""),
        ("def Start(self):\n    yield 0.5", "4: TypeError", "cannot wait for 0.5"),
        ("def Start(self):\n    yield WaitForEndOfFrame", "4: TypeError", "as in WaitForEndOfFrame()"),
        ("def Start(self):\n    yield WaitUntil(True)", "4: TypeError", "lambda"),
        ("def Start(self):\n    yield WaitForSeconds('1')", "4: TypeError", "not '1'"),
        ("def Start(self):\n    self.StartCoroutine(self.Start)", "4: TypeError", "as in Start()"),
        ("def Start(self):\n    self.StopCoroutine(None)", "4: TypeError", "not None"),
        ("async def Start(self):\n    import asyncio; await asyncio.sleep(0)", "4: ", "NextFrameAsync"),
        ("async def Start(self):\n    import asyncio; await asyncio.sleep(1)", "4: ", "WaitForSecondsAsync"),
        (BROKEN_JOB + "async def Start(self): await self.Broken().Schedule()", "4: Zero", "in Probe.Start"),
        (BROKEN_JOB + "def Start(self): self.Broken().Schedule()", "4: Zero", "in the job Broken"),
        (BROKEN_JOB + "def Start(self): self.kept = self.Broken().Schedule()", "4: Zero", "in the job Broken"),
    ],
)
def test_a_mistake_is_told_once_at_the_users_line(probe, run, tmp_path, body, heading, part):
    code, _, message = run(probe(body))
    assert code == 1
    assert message.startswith(f"{tmp_path / 'probe.py'}:{heading}")
    assert part in message
    assert message.count("Error in") == 1
    assert "engine/" not in message.replace("\\", "/")


def test_sys_exit_in_a_coroutine_ends_the_run_cleanly(probe, run):
    body = "def Start(self):\n    yield\n    raise SystemExit(3)\ndef OnDestroy(self): Debug.Log('done')"
    assert run(probe(body)) == (3, "done\n", "")
