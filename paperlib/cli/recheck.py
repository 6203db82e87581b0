"""paperlib recheck: rerun a sample of records and compare."""

import random
from pathlib import Path

from paperlib.runner.recheck import recheck
from paperlib.runner.records import read_records


def main(results: Path, sample: int, profile: str | None, seed: int | None) -> int:
    records = read_records(results)
    paths = [path for path in records if profile in (None, records[path].parameters.get("profile"))]
    if not paths:
        which = f" of the profile {profile}" if profile else ""
        raise ValueError(f"{results} holds no records{which}.")
    drifted = False
    for path in random.Random(seed).sample(paths, min(sample, len(paths))):
        print(f"{path} ({records[path].seconds:.0f} s when recorded)", flush=True)
        problems = recheck(records[path], results, lambda text: print(f"  {text}", flush=True))
        print("\n".join(f"  {problem}" for problem in problems or ["agrees"]))
        drifted |= bool(problems)
    return 1 if drifted else 0
