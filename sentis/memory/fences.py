"""The order of jobs on one piece of host memory."""

from engine.frame.jobs import JobHandle

DONE = JobHandle()


class Fences:
    def __init__(self) -> None:
        self.writer = DONE
        self.users = DONE
        """The writer, and every job that reads after it."""

    def before_reading(self) -> None:
        """A failed writer left no numbers to trust, so its exception is raised until something writes again."""
        self.writer.Complete()

    def wait(self) -> None:
        """Waits for every job, and raises an exception that nobody has heard of yet."""
        self.users.job_task.wait()
        if self.users.job_task.failure and not self.users.job_task.failure.heard:
            self.users.Complete()

    def before_writing(self) -> None:
        self.wait()
        self.writer = self.users = DONE

    def reuse(self) -> JobHandle:
        """What the next writer must wait for. A failure that was reported does not hold it back."""
        return (
            DONE
            if self.users.job_task.done and self.users.job_task.failure and self.users.job_task.failure.heard
            else self.users
        )
