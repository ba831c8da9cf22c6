import os
import subprocess
import sys

import numpy as np
import pytest

from engine.graphics.buffers import Buffer

SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)


@pytest.mark.parametrize("values", [SQUARE.T, SQUARE[0, ::-2], np.broadcast_to(SQUARE[1, 1], 5)])
def test_a_bare_upload_takes_scattered_and_read_only_arrays(values):
    (buffer := Buffer(80)).write(values, np.int64(4))
    assert buffer.read(1 + values.size, np.float32)[1:].tolist() == values.ravel().tolist()


def test_bare_calls_work_with_pyopengl_s_debugging_variables_set():
    code = "from engine import ComputeBuffer as B\nwith B(1) as b: b.SetData([7]); print(b.GetData(int))"
    variables = {"PYOPENGL_FULL_LOGGING": "1", "PYOPENGL_CONTEXT_CHECKING": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables, text=True) == "[7]\n"
