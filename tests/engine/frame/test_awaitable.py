import asyncio

import pytest

from engine import Awaitable, GameObject, MonoBehaviour, Time
from engine.frame import run_state
from engine.frame.awaitable import call_when, deliver_due


class Work:
    """Stands in for a readback."""

    def __init__(self, done=False):
        self.done, self.results = done, 0

    def wait(self):
        self.done = True

    def result(self):
        self.results += 1
        return self.results

    def awaitable(self):
        return Awaitable.when_done(lambda: self.done, self.wait, self.result)

    def call(self, callback):
        call_when(lambda: self.done, self.wait, callback)


def start(routine):
    return GameObject().AddComponent(MonoBehaviour).StartCoroutine(routine)


def test_under_a_fixed_clock_awaits_and_callbacks_come_next_frame_in_the_order_asked(play):
    player, log = play("objects: []"), []

    async def read():
        first, second = Work().awaitable(), Work().awaitable()
        Work(done=True).call(lambda: log.append(("last", Time.frameCount)))
        log.append((await first, Time.frameCount))
        log.append((await second, await first, Time.frameCount))

    Work().call(lambda: log.append(("first", Time.frameCount)))
    start(read())
    deliver_due()
    assert log == []
    player.step()
    assert log == [("first", 2), (1, 2), (1, 1, 2), ("last", 2)]
    assert Work().awaitable().IsCompleted
    assert not Awaitable.NextFrameAsync().IsCompleted


def test_in_a_window_work_is_polled_and_holds_up_nothing_else(play):
    player, log, slow = play("objects: []", headless=False), [], Work()
    awaitable = slow.awaitable()

    def read():
        log.append((yield awaitable))

    start(read())
    Work(done=True).call(lambda: log.append("quick"))
    player.step()
    assert (log, awaitable.IsCompleted) == (["quick"], False)
    Work(done=True).call(lambda: log.append("later"))
    slow.done = True
    player.step()
    assert log == ["quick", 1, "later"]


def test_an_exception_from_polling_reaches_the_awaiter():
    async def main():
        await Awaitable.when_done(lambda: 1 / 0, print, print)

    with pytest.raises(ZeroDivisionError):
        asyncio.run(main())


@pytest.mark.parametrize("fixed_clock", [False, True])
def test_under_asyncio_awaits_and_callbacks_share_one_order(fixed_clock):
    run_state.reset(fixed_clock=fixed_clock)
    work, log = Work(), []

    async def main():
        asyncio.get_running_loop().call_later(0.01, work.wait)
        work.call(lambda: log.append("called"))
        awaitable = work.awaitable()
        log.extend([await awaitable, await awaitable])
        await Awaitable.NextFrameAsync()
        await Awaitable.WaitForSecondsAsync(0.001)

    asyncio.run(main())
    assert log == ["called", 1, 1]


def test_a_cancelled_await_leaves_the_next_loop_working():
    work = Work()

    async def read():
        return await asyncio.wait_for(work.awaitable(), 5 if work.done else 0.005)

    with pytest.raises(TimeoutError):
        asyncio.run(read())
    work.done = True
    assert asyncio.run(read()) == 1


def test_a_scene_inside_asyncio_and_asyncio_inside_a_scene(play):
    log = []

    async def read():
        log.append(await Work(done=True).awaitable())

    async def notebook():
        player = play("objects: []")
        start(read())
        player.step()

    asyncio.run(notebook())
    assert log == [1]
    asyncio.run(read())
    assert log == [1, 1]


def test_a_plain_script_gets_its_calls_when_it_polls_and_an_exception_loses_none():
    log, slow = [], Work()
    slow.call(lambda: log.append("slow"))
    Work(done=True).call(lambda: 1 / 0)
    Work(done=True).call(lambda: (deliver_due(), log.append("first")))
    Work(done=True).call(lambda: log.append("second"))
    with pytest.raises(ZeroDivisionError):
        deliver_due()
    deliver_due()
    slow.done = True
    deliver_due()
    assert log == ["first", "second", "slow"]
