"""What the C core can hold. The sizes are those of `emdd.h`."""

from gen1c_mdd.efficient import EfficientMDD
from snncore.errors import InputError

MAX_LAYERS, MAX_STEPS, MAX_CELLS, MAX_FIELD = 256, 256, 16_384, 65_535
# Fourth powers of one int16 step must not underflow in float32, and the built-in vector's
# variance must stay below the largest sound feature.
SMALLEST_SCALE, LARGEST_SCALE = 2.0**-28, 2.0**8


def check_exportable(model: EfficientMDD, name: str) -> None:
    """Refuse a model that the C core cannot run."""
    layers = model.layers
    sizes = {
        "layers": (len(layers), MAX_LAYERS),
        "time steps in a frame": (max(each.steps for each in layers), MAX_STEPS),
        "sampled cells in a map": (max(each.rows * each.columns for each in layers), MAX_CELLS),
        "sampled channels in a layer": (max(len(each.channels) for each in layers), MAX_FIELD),
        "rows between samples": (max(each.stride for each in layers), MAX_FIELD),
    }
    for what, (size, most) in sizes.items():
        if size > most:
            raise InputError(
                f"{name}: has {size:,} {what}, and the C core takes {most:,}; "
                "fit on a host with fewer"
            )
    if model.scales.min() < SMALLEST_SCALE or model.scales.max() > LARGEST_SCALE:
        raise InputError(
            f"{name}: has a channel whose membranes are too small or too large for float32's "
            "fourth powers; fit on a host whose potentials are between 0.001 and 100,000"
        )
