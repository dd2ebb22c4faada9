"""What every part of the status reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """Something to fix. An error makes the status unhealthy; a warning does not."""

    message: str
    is_error: bool = False
