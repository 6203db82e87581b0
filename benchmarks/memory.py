"""The peak memory that the other scripts print."""

import resource
import sys


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    """Return the most memory that this process has held, or the one with this `usage`."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
