"""Oversized and damaged files: python benchmarks/limits.py [refusals|growth|damage]

Each refusal is tried in a new process with a cap on its memory and processor time, so this needs Linux.
"""

import gzip
import json
import resource
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paperlib.core.saving import read_archive
from paperlib.runner.sweep_files import read_sweep
from paperlib.runner.yaml_files import load_yaml
from paperlib.text import tokenize
from paperlib.text.tables import read_labelled

CAP_BYTES = 10**9
CAP_SECONDS = 30
MEGABYTE = b"word " * 200_000
FLIPS = 3_000
MARKS = "\u0301\u0323"  # out of Unicode's order, which is the worst case for normalising


def write_oversized(folder: Path) -> None:
    (folder / "3_GB.csv.gz").write_bytes(gzip.compress(MEGABYTE) * 3_000)
    (folder / "6_million_rows.csv.gz").write_bytes(gzip.compress(b"text,label\n" + b"a,b\n" * 6_000_000))
    (folder / "200000_marks.csv").write_text(f"text,label\na{MARKS * 100_000},b", "utf-8")
    aliases = [f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(12)]
    (folder / "aliases.yml").write_text("\n".join(["a0: &a0 x", *aliases]))
    same = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), [MEGABYTE.decode()])
    pq.write_table(pa.table({"text": same}), folder / "100_GB.parquet", store_schema=False)
    with (
        zipfile.ZipFile(folder / "500_MB.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines([MEGABYTE] * 500)
    np.savez_compressed(folder / "500_MB.npz", x=np.zeros(500_000_000, np.uint8))


def refuse(path: Path) -> dict[str, object]:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES + _data_bytes(), resource.RLIM_INFINITY))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    read = {".yml": read_sweep, ".npz": read_archive}.get(path.suffix, read_labelled)
    started = time.process_time()
    try:
        read(path)
    except ValueError as error:
        seconds = time.process_time() - started
        return {"file": path.name, "CPU seconds": seconds, "message": str(error).removeprefix(str(path))}
    raise AssertionError(f"{path} was not refused")


def _data_bytes() -> int:
    """What the imports have taken already."""
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()


def refusals(folder: Path) -> None:
    write_oversized(folder)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print(pd.DataFrame(pool.map(refuse, sorted(folder.iterdir()))).round(2).to_string(index=False))


def cpu_seconds(function: Callable[..., object], argument: object) -> float:
    started = time.process_time()
    function(argument)
    return time.process_time() - started


def reading_times(folder: Path, n_rows: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in words) for words in rng.zipf(1.3, (n_rows, 20)).tolist()]
    frame = pd.DataFrame({"id": range(n_rows), "Story": texts, "label": rng.choice(["a", "b", ""], n_rows)})
    writers = {
        "in.csv": frame.to_csv,
        "in.csv.gz": frame.to_csv,
        "in.json": frame.to_json,
        "in.parquet": frame.to_parquet,
        "in.xlsx": frame.to_excel,
    }
    times = {}
    for name, write in writers.items():
        write(folder / name)
        times[name] = cpu_seconds(read_labelled, folder / name)
    times["marks under the limit"] = cpu_seconds(tokenize, f"a{MARKS * 250} " * (n_rows // 20))
    times["YAML"] = cpu_seconds(load_yaml, json.dumps(texts[: n_rows // 20], indent=0))
    return times


def growth(folder: Path) -> None:
    reading_times(folder, 100)  # imports
    times = pd.DataFrame({n_rows: reading_times(folder, n_rows) for n_rows in (10_000, 100_000)})
    print(times.assign(ratio=times[100_000] / times[10_000]).round(2))


def damage(folder: Path) -> None:
    """Flip one random bit at a time in each stored model of the tests. Half the flips are in headers."""
    rng = np.random.default_rng(0)
    outcomes: dict[str, Counter[str]] = {}
    for source in sorted(Path(__file__).parents[1].glob("tests/formats/*.npz")):
        whole = source.read_bytes()
        with zipfile.ZipFile(source) as archive:
            headers = [part.header_offset + step for part in archive.infolist() for step in range(180)]
        headers += range(whole.index(b"PK\x01\x02"), len(whole))
        outcomes[source.name] = Counter()
        for place in [*rng.choice(headers, FLIPS // 2), *rng.choice(len(whole), FLIPS // 2)]:
            damaged = bytearray(whole)
            damaged[place] ^= 1 << int(rng.integers(8))
            (path := folder / source.name).write_bytes(damaged)
            try:
                np.testing.assert_equal(read_archive(path), read_archive(source))
                outcomes[source.name]["the same"] += 1
            except ValueError as error:
                outcomes[source.name]["named" if source.name in str(error) else "not named"] += 1
    print(pd.DataFrame(outcomes).T)


if __name__ == "__main__":
    steps = {"refusals": refusals, "growth": growth, "damage": damage}
    for step in sys.argv[1:] or steps:
        with tempfile.TemporaryDirectory() as folder:
            steps[step](Path(folder))
