import json
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from engine.graphics import software_threads
from engine.graphics.software_threads import MOST_CORES

OPEN_AND_LIST = """
import json, os, sys
from engine.graphics.device import device
from engine.graphics.software_threads import native_threads
os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"  # The cache's thread takes all cores, whenever it gets to start.
os.sched_setaffinity(0, json.loads(sys.argv[1]))
earlier = native_threads()
is_software = device().is_software
cores_of = lambda thread: sorted(os.sched_getaffinity(thread))
print(json.dumps([is_software, cores_of(0), [cores_of(thread) for thread in native_threads() - earlier]]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux places threads")
@pytest.mark.parametrize("setting", [{}, {"LP_NUM_THREADS": "3"}])
def test_only_a_software_drivers_threads_are_held_to_cores(setting):
    cores = sorted(os.sched_getaffinity(0))[:MOST_CORES]
    environment = {name: value for name, value in os.environ.items() if name != "LP_NUM_THREADS"} | setting
    script = "import numpy" + OPEN_AND_LIST  # Or NumPy's threads would be listed among the driver's.
    printed = subprocess.check_output([sys.executable, "-c", script, json.dumps(cores)], env=environment)
    is_software, of_main_thread, of_driver = json.loads(printed)
    assert of_main_thread == cores
    if is_software and not setting:
        assert {tuple(each) for each in of_driver} == {(core,) for core in cores}
    else:
        assert all(each == cores for each in of_driver)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux places threads")
def test_numpys_threads_are_not_taken_for_the_drivers():
    def held_threads(prelude):
        cores = json.dumps(sorted(os.sched_getaffinity(0))[:2])
        command = [sys.executable, "-c", prelude + OPEN_AND_LIST, cores]
        printed = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
        return sum(len(each) < len(json.loads(cores)) for each in json.loads(printed)[2])

    assert held_threads("") == held_threads("import numpy")


def test_a_list_of_threads_that_is_unreadable_or_foreign_is_ignored(monkeypatch, tmp_path):
    monkeypatch.setattr(software_threads, "TASKS", tmp_path / "task")
    assert software_threads.native_threads() == set()
    (tmp_path / "task" / "0").mkdir(parents=True)
    assert software_threads.native_threads() == set()


def test_a_sandbox_may_hide_the_cores(monkeypatch):
    calls = Mock(side_effect=PermissionError), Mock(side_effect=PermissionError)
    for name, call in zip(("sched_getaffinity", "sched_setaffinity"), calls, strict=True):
        monkeypatch.setattr(os, name, call, raising=False)
    monkeypatch.delenv("LP_NUM_THREADS", raising=False)
    software_threads.spread_over_cores({0})
    assert [call.call_count for call in calls] == [1, 0]
