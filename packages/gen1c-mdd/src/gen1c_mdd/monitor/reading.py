"""One pass over the clean recordings that serves every detector, kept in temporary files."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import numpy as np

from gen1c_mdd.alarms import Panel
from gen1c_mdd.descriptors.history import Descriptors, History
from gen1c_mdd.descriptors.summary import Floats
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.efficient.batch import RecordingHistory, frame_rows
from gen1c_mdd.efficient.decoder import Decoder, SampledGauges
from gen1c_mdd.efficient.descriptor import Descriptor
from gen1c_mdd.efficient.sampling import sampled_features
from gen1c_mdd.gauges import Gauges
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.recordings import Recording
from snncore.app.progress import track


@dataclass(frozen=True)
class Reader:
    """A host; what Efficient MDD samples of it, if anything; and how the gauges read that.

    The `readout` serves the "membranes" detector, and the `decoder` a microcontroller's gauges.
    """

    host: Host
    descriptor: Descriptor | None
    readout: Readout | None
    decoder: Decoder | None = None

    def on_disk(
        self, recordings: Sequence[Recording], stack: ExitStack
    ) -> tuple[list[Descriptors], dict[str, list[Floats]]]:
        """For each recording: MDD's descriptors, and the rows of `pieces` under their names."""
        files: dict[str, IO[bytes]] = {}
        pieces = (piece for each in recordings for piece in self.pieces(each))
        total = sum(-(-len(each) // each.chunk_length()) for each in recordings)
        for piece, parts in track(pieces, "Reading membranes", total):
            parts["mdd"] = np.hstack([piece.phi, piece.phi_spatial])
            for name, part in parts.items():
                if name not in files:
                    files[name] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                files[name].write(part.tobytes())
        lengths, split = [len(each) for each in recordings], piece.phi.shape[1]
        mapped = {name: _mapped(files[name], lengths, parts[name].shape[1:]) for name in parts}
        whole = [
            Descriptors(piece.channels, rows[:, :split], rows[:, split:], rows[:, :0], rows[:, :0])
            for rows in mapped.pop("mdd")
        ]
        return whole, mapped

    def pieces(self, recording: Recording) -> Iterator[tuple[Descriptors, dict[str, Floats]]]:
        """By chunk: descriptors, and rows for "input", "efficient", "membranes" and "decoded"."""
        history, gauges = History(), Gauges(*recording.frame_shape[1:])
        efficient = self.descriptor and RecordingHistory(self.descriptor)
        sampled_gauges = self.readout and Gauges(*self.readout.size)
        decoded = self.descriptor and self.decoder and SampledGauges(self.descriptor, self.decoder)
        for frames in recording.chunks():
            parts = {"input": gauges.read(frames)}
            if self.descriptor and efficient:
                features, samples = sampled_features(self.host, frames, self.descriptor.layers)
                parts["efficient"] = efficient.describe(frame_rows(self.descriptor, samples))
                if self.readout and sampled_gauges:
                    parts["membranes"] = sampled_gauges.read(self.readout.frames(samples))
                if decoded:
                    parts["decoded"] = decoded.read(samples)
            else:
                features = self.host.features(frames)
            yield history.describe(features), parts

    def scores(
        self, recording: Recording, detector: MDD, panels: dict[str, Panel]
    ) -> dict[str, Doubles]:
        """Those of "mdd" and of each panel."""
        scores: dict[str, list[Doubles]] = {name: [] for name in ("mdd", *panels)}
        for descriptors, rows in self.pieces(recording):
            mdd = detector.branches(descriptors)
            scores["mdd"].append(mdd.max(1))
            for name, panel in panels.items():
                readings = rows["membranes" if name == "membranes" else "input"]
                branches = panel.branches(readings, None if name == "input" else mdd)
                scores[name].append(branches.max(1))
        return {name: np.concatenate(parts) for name, parts in scores.items()}


def _mapped(file: IO[bytes], lengths: Sequence[int], shape: tuple[int, ...]) -> list[Floats]:
    file.flush()
    table = np.memmap(file, np.float32, "r").reshape(sum(lengths), *shape)
    return np.split(table, np.cumsum(lengths)[:-1])
