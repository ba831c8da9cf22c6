import json
import os
import subprocess
import sys

import pytest

from engine.graphics.software_threads import MOST_CORES

OPEN_AND_LIST = """
import json, os, sys
from engine.graphics.device import device
from engine.graphics.software_threads import native_threads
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
    printed = subprocess.check_output([sys.executable, "-c", OPEN_AND_LIST, json.dumps(cores)], env=environment)
    is_software, of_main_thread, of_driver = json.loads(printed)
    assert of_main_thread == cores
    if is_software and not setting:
        assert {tuple(each) for each in of_driver} == {(core,) for core in cores}
    else:
        assert all(each == cores for each in of_driver)
