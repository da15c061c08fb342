"""`Monitor`: a host, the detectors fitted on clean recordings, and their rules for alarms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast, get_args

from gen1c_mdd.alarms import Panel, Support
from gen1c_mdd.alarms.support import check_rate
from gen1c_mdd.detectors.clean import Doubles
from gen1c_mdd.detectors.mdd import MDD
from gen1c_mdd.detectors.windows import check_rule
from gen1c_mdd.efficient.model import EfficientMDD
from gen1c_mdd.gauges.membranes import Readout
from gen1c_mdd.hosts.host import Host
from gen1c_mdd.monitor import saving
from gen1c_mdd.monitor.division import divide_recordings
from gen1c_mdd.monitor.rule import AlarmRule
from gen1c_mdd.monitor.sequential import SequentialWatcher
from gen1c_mdd.monitor.verdict import Verdict
from gen1c_mdd.monitor.watcher import Watcher, WindowWatcher
from gen1c_mdd.recordings import Frames, Recording, Source, find_recordings, open_recording
from snncore.errors import InputError
from snncore.events import Events
from snncore.files import AnyPath

# Whatever needs torch is imported where it is used, since the "input" detector runs without it.
if TYPE_CHECKING:
    from torch import nn

    from gen1c_mdd.hosts.front_end import Time

Detector = Literal["monitor", "mdd", "input", "membranes"]


@dataclass(frozen=True, eq=False, repr=False)
class Monitor:
    """Says when, where and how a sensor has failed. Use `fit` or `load`.

    Attributes:
        detector, rule: The paper's MDD, and its thresholds.
        panels: The sequential detectors, by the names that `watch` takes.
        readout: How the "membranes" detector reads Efficient MDD's samples.
        width, height: Of the sensor, before downsampling.
        fingerprint: Of the host as it was when the detector was fitted.
    """

    host: Host
    detector: MDD
    rule: AlarmRule
    width: int
    height: int
    downsample: int
    fingerprint: str
    _efficient: EfficientMDD | None = None
    panels: dict[str, Panel] = field(default_factory=dict)
    readout: Readout | None = None
    _name: str = "the monitor"

    @property
    def support(self) -> Support | None:
        """What the clean data shows of the rate of false alarms. None for an earlier release's."""
        return self.panels["monitor"].support if self.panels else None

    @property
    def has_efficient(self) -> bool:
        return self._efficient is not None

    @property
    def efficient(self) -> EfficientMDD:
        """The form of the detector that runs on a microcontroller."""
        if self._efficient is None:
            raise InputError(
                f"{self._name}: holds no Efficient MDD, as an earlier release fitted it or no "
                "sampled membrane responded; fit it again with gen1c fit"
            )
        return self._efficient

    @classmethod
    def fit(
        cls,
        clean: Source | Sequence[Source],
        *,
        false_alarms_per_hour: float = 1,
        host: "Host | nn.Module | None" = None,
        host_width: int = 64,
        time: "Time" = "independent",
        window: int = 64,
        percentile: float = 95,
        width: int | None = None,
        height: int | None = None,
        downsample: int = 1,
        device: str = "auto",
    ) -> "Monitor":
        """Fit on recordings from a sensor that works, in all the conditions that it will meet.

        Args:
            clean: A folder of recordings, or a list of paths or frame arrays.
            false_alarms_per_hour: What the thresholds are set for. See `support`.
            host: A `Tap`, a front end, or a network to tap. By default,
                `FrontEnd(host_width, time=time)` with its norms set from the fitting recordings.
            window: The frames in one decision of the paper's MDD and of Efficient MDD.
            percentile: For those two, the calibration windows in 100 that raise no alarm.
            width, height, downsample: As in `open_recording`.
            device: Where the default host runs. A host that you give stays where it is.
        """
        from gen1c_mdd.hosts.front_end import FrontEnd
        from gen1c_mdd.hosts.taps.loading import as_host
        from gen1c_mdd.monitor.fitting import fit_detectors, prepare_reader
        from snncore.devices import choose_device

        check_rule(window, percentile)
        check_rate(false_alarms_per_hour)
        if host is not None and (host_width, time) != (64, "independent"):
            raise InputError("a host of your own takes the place of host_width and time; omit them")
        processor = choose_device(device)
        network = FrontEnd(host_width, time=time).to(processor) if host is None else as_host(host)
        found = find_recordings(clean, width=width, height=height, downsample=downsample)
        recordings, stretches = divide_recordings(found, window)
        reader = prepare_reader(network, host is None, recordings, stretches)
        detector, rule, efficient, panels = fit_detectors(
            reader, recordings, stretches, int(window), float(percentile), false_alarms_per_hour
        )
        framing = *recordings[0].sensor_size, recordings[0].downsample
        return cls(
            network,
            detector,
            rule,
            *framing,
            network.fingerprint(),
            efficient,
            panels,
            reader.readout,
        )

    def watch(
        self, frames: Source | Iterable[Frames | Events], detector: Detector | None = None
    ) -> Iterator[Verdict]:
        """A verdict for each frame of one recording, in memory that does not grow.

        `frames` is a path, an array `[N, 20, H, W]`, `Events` or a `Recording`; or an iterable of
        frames or of `Events` from a live source, each answered before the next is asked for.
        `detector` is as in `watcher`.
        """
        watcher = self.watcher(detector)
        if isinstance(frames, Iterable) and not (
            isinstance(frames, str | Events) or hasattr(frames, "ndim")
        ):
            return (verdict for chunk in frames for verdict in watcher.push(chunk))
        return watcher.to_the_end(self.open(cast(Source, frames)))

    def scores(self, frames: Source) -> dict[str, Doubles]:
        """Each detector's scores `[N]` for one recording, from one pass and with no alarms."""
        from gen1c_mdd.monitor.reading import Reader

        self._check_host()
        reader = Reader(self.host, self._efficient if self.readout else None, self.readout)
        return reader.scores(self.open(frames), self.detector, self.panels)

    def watcher(self, detector: Detector | None = None) -> Watcher:
        """The start of a live stream, to `push` frames or events into.

        Args:
            detector: "monitor" is MDD on the membranes and the gauges on the input. It is the
                default, except in a file of an earlier release, which holds only "mdd": the
                paper's. "input" runs no network, and "membranes" reads nothing else.
        """
        self._check_host()
        if detector == "mdd" or (detector is None and not self.panels):
            return WindowWatcher(self)
        if detector is not None and detector not in get_args(Detector):
            choices = ", ".join(get_args(Detector))
            raise InputError(f"no detector is called {detector!r}; use one of {choices}")
        if detector is not None and detector not in self.panels:
            cure = "it needs a host with ten steps a frame" if self.panels else "fit it again"
            raise InputError(f"{self._name}: holds no {detector!r} detector; {cure}")
        return SequentialWatcher(self, detector or "monitor")

    def open(self, source: Source) -> Recording:
        """A recording as the host must get it. One from a sensor of another size is an error."""
        size = {"width": self.width, "height": self.height}
        recording = open_recording(source, downsample=self.downsample, **size)
        if recording.downsample != self.downsample:
            raise InputError(
                f"{recording.name}: is downsampled by {recording.downsample}, and the monitor was "
                "fitted at full size; open it without downsampling"
            )
        return recording

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write one file. It holds a `FrontEnd` whole, and of any other host a fingerprint."""
        self._check_host()
        saving.write(self, Path(path), overwrite)

    @classmethod
    def load(
        cls,
        path: AnyPath,
        *,
        host: "Host | nn.Module | None" = None,
        device: str = "auto",
        network: bool = True,
    ) -> "Monitor":
        """Open a saved monitor, with its front end on `device`, wherever it was fitted.

        One that was fitted on a tap needs the same `host` again. With `network=False` it needs
        none and opens sooner, but of its detectors only "input" can run.
        """
        if not network:
            if host is not None:
                raise InputError("with network=False the host is not used; omit one of them")
            return cls(**saving.read_without_network(Path(path)))
        from gen1c_mdd.hosts.taps.loading import as_host
        from snncore.devices import choose_device

        processor = choose_device(device)
        fields = saving.read(Path(path), None if host is None else as_host(host))
        if host is None:
            fields["host"].to(processor)
        return cls(**fields)

    def _check_host(self) -> None:
        if self.host.fingerprint() != self.fingerprint:
            raise InputError(
                "the host's weights or settings have changed since the monitor was fitted; "
                "restore them, or fit it again"
            )
