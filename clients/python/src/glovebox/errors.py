class GloveboxError(Exception):
    """Glovebox could not be reached or used. What a job's code does is never an exception: it is in its result."""


class ResultTimeout(GloveboxError, TimeoutError):
    """The job goes on. Wait again, cancel it, or send the same request under the same id."""

    def __init__(self, job_id: str, seconds: float | None) -> None:
        super().__init__(f"{job_id} has no result after {seconds} s; is a worker running?")
        self.id = job_id
