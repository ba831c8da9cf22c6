"""The GPU's own stopwatch, which times commands with no wait between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from engine.base.idioms import Disposable
from engine.graphics.device import device
from engine.graphics.gl import GL

SHORTEST_SECONDS = 1e-7
"""No GPU runs a shader in less. llvmpipe, whose timers miss compute shaders, reports 1 ns for any dispatch."""
CLOCK_DRIFT = 1.1


def has_timers() -> bool:
    """OpenGL 3.3 has the functions, but lets a driver count with no bits."""
    device()
    bits = GL.GLint()
    GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_QUERY_COUNTER_BITS, bits)
    return bool(bits.value)


class Stopwatch(Disposable):
    """It asks for elapsed times, because Apple's driver has no timestamps."""

    def __init__(self) -> None:
        self._queries: list[int] = []
        device().finish()
        self._began = perf_counter()

    @contextmanager
    def lap(self) -> Iterator[None]:
        """Times the commands that the block issues. Laps cannot be nested."""
        query = GL.GLuint()
        GL.glGenQueries(1, query)
        self._queries.append(query.value)
        GL.glBeginQuery(GL.GL_TIME_ELAPSED, query.value)
        try:
            yield
        finally:
            GL.glEndQuery(GL.GL_TIME_ELAPSED)
            GL.glFlush()  # Or the lap would last until the host next hands work over.

    def seconds(self) -> list[float] | None:
        """Waits for each lap's time. None if they add up to more than has passed, as overlapping laps do."""
        nanoseconds, laps = GL.GLint64(), []  # On Windows, PyOpenGL takes no unsigned one.
        for query in self._queries:
            GL.glGetQueryObjecti64v(query, GL.GL_QUERY_RESULT, nanoseconds)
            laps.append(nanoseconds.value / 1e9)
        return laps if sum(laps) <= CLOCK_DRIFT * (perf_counter() - self._began) else None

    def Dispose(self) -> None:
        while self._queries:
            GL.glDeleteQueries(1, [self._queries.pop()])
