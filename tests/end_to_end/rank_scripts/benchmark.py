"""One rank of several benchmarks. It notes what it saw in FOLDER/seen-RANK.json."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

from gen1c_mdd.benchmark import Report, run_benchmark
from snncore.errors import InputError
from snncore.saved import SavedFormat

RANK = int(os.environ["RANK"])
folder, runs = Path(sys.argv[1]), json.loads(sys.argv[2])
seen = defaultdict(lambda: {"units": []})
write = SavedFormat.write
patch.object(Report, "_sections", return_value=[]).start()  # The plots take half of such a run.


def benchmark(name, data, settings, out=None, full_disk_at=None):
    def noted(saved_format, path, *content):
        if RANK == 1 and full_disk_at and full_disk_at in path.name:
            raise OSError(28, "No space left on device", str(path))
        seen[name]["units"].append(path.name.partition(".")[0])
        write(saved_format, path, *content)

    try:
        with patch.object(SavedFormat, "write", noted):
            report = run_benchmark(folder / data, folder / (out or name), **settings)
        seen[name]["report"] = report.to_dict()
    except (InputError, OSError) as error:
        seen[name]["error"] = str(error)


benchmark("unshared", "split", runs["split"], out=f"own-{RANK}")
benchmark("full", "split", runs["split"], out="split-report", full_disk_at="hot_pixel")
for protocol, settings in runs.items():
    benchmark(protocol, protocol, settings, out=f"{protocol}-report")
(folder / f"seen-{RANK}.json").write_text(json.dumps(seen))
