"""One rank of several training runs. It notes what it saw in FOLDER/seen-RANK.json.

Any further arguments are for the `morphsnn` command, with which it then ends.
"""

import hashlib
import json
import os
import sys
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch

import morphsnn
from morphsnn.cli import main
from morphsnn.data.frame_file import FrameFile
from morphsnn.insight.sweep import sweep
from morphsnn.training.batches import Batches
from morphsnn.training.trainer import Trainer
from snncore.errors import InputError

RANK = int(os.environ["RANK"])
folder, device, runs = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic = False, True
seen = defaultdict(lambda: defaultdict(list))


@contextmanager
def watching(owner, name, note):
    original = getattr(owner, name)

    def watched(*arguments):
        result = original(*arguments)
        note(*arguments)
        return result

    with patch.object(owner, name, watched):
        yield


def train(name, data, settings, **options):
    def epoch(trainer, *_):
        state = b"".join(each.cpu().numpy().tobytes() for each in trainer.state().values())
        seen[name]["states"].append(hashlib.sha256(state).hexdigest())

    def batches(_, frames, labels, rows, progress, generator):
        seen[name]["rows"].append(torch.cat(rows).tolist())
        seen[name]["seeds"].append([torch.initial_seed(), generator.initial_seed()])

    with (
        watching(Trainer, "run_epoch", epoch),
        watching(Batches, "of", batches),
        watching(Path, "replace", lambda _, path: seen[name]["written"].append(path.name)),
    ):
        settings = morphsnn.Settings(**settings)
        report = morphsnn.train(folder / data, folder / name, settings, device=device, **options)
    seen[name]["report"] = report.to_dict()


def mistake(name, *arguments, **options):
    try:
        train(name, *arguments, **options)
    except (InputError, OSError) as error:
        seen[name]["error"] = str(error)


def failing_third_read():
    calls, read = iter(range(10**6)), FrameFile.read

    def failing(*arguments):
        if RANK == 1 and next(calls) == 2:
            raise InputError("the disk is gone")
        return read(*arguments)

    return patch.object(FrameFile, "read", failing)


# Several batches, the last one short, for the ranks to share out in validation and testing.
with patch.object(morphsnn.Classifier, "batch_size", 3):
    train("plain", "events", runs["plain"])
    train("tuned", "events", runs["tuned"], start_from=folder / "plain")
if "images" in runs:
    brief = runs["plain"] | {"epochs": 1}
    mistake("lone", "events" if RANK == 0 else "missing", brief)
    mistake("unlike", "events", brief | {"seed": RANK})
    mistake("small", "events", brief | {"batch_size": 3})
    mistake("unshared", "events", brief, cache=folder / f"cache-{RANK}")
    with failing_third_read():
        mistake("midway", "events", brief)
    train("midway", "events", brief)
    train("images", "pictures", runs["images"])
    seen["again"] = morphsnn.train(
        folder / "events", folder / "plain", morphsnn.Settings(**runs["plain"]), device=device
    ).to_dict()
    seen["sweep"] = sweep(
        *(folder / "events", folder / "sweep", morphsnn.Settings(**brief)),
        vary={"nodes": [2]},
        device=device,
    ).to_dict()
    train("unbroken", "events", runs["unbroken"])
(folder / f"seen-{RANK}.json").write_text(json.dumps(seen))
if command := sys.argv[4:]:
    sys.argv[1:] = command
    main()
