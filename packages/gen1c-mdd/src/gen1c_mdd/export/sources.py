"""The text of `emdd_model.h` and `emdd_model.c`."""

import textwrap

import numpy as np
from numpy.typing import ArrayLike

from gen1c_mdd.efficient import PRECISIONS, EfficientMDD, FrameFaultError, Precision, SampledLayer
from gen1c_mdd.efficient.features import flat_variance_share
from gen1c_mdd.efficient.layout import split
from gen1c_mdd.export.built_in import built_in_frame
from gen1c_mdd.export.c_text import array, braced, floats, row, string, structure
from gen1c_mdd.export.limits import check_exportable
from snncore.errors import InputError

MODEL_FORMAT = 1
FIRST_LINE = "/* A fitted Efficient MDD, written by `gen1c export-c`. Export again to change it."
WHERE_THE_CORE_IS = (
    "The C core (emdd.h and its sources) is not part of the Python package. It is the folder "
    "firmware/core of the repository that gen1c-mdd came from; docs/firmware-core.md there "
    "shows how to build with it."
)
_MISMATCHES = {
    False: '#if EMDD_SEQUENTIAL\n#error "this model has no sequential alarm; '
    'export it with --sequential, or build without EMDD_SEQUENTIAL"',
    True: '#if !EMDD_SEQUENTIAL\n#error "this model was exported with --sequential; '
    'build with EMDD_SEQUENTIAL, or export it without"',
}


def model_sources(model: EfficientMDD, name: str = "") -> dict[str, str]:
    """Each file's text by its name. `name` becomes the string `EMDD_MODEL_NAME`."""
    check_exportable(model, name or "the model")
    try:
        return {"emdd_model.h": _header(model, name), "emdd_model.c": _source(model)}
    except FrameFaultError as error:
        raise InputError(
            f"{name or 'the model'}: cannot score the built-in vector, so it is damaged; "
            "copy it again, or fit anew"
        ) from error


def work_words(model: EfficientMDD) -> int:
    """The core's `emdd_work_bytes`, in words."""
    layers = model.layers
    maps = max(len(layers), *(max(each.rows * each.columns, each.features) for each in layers))
    flags = sum(
        max(each.valid_rows - 2, 0) * -(-max(each.valid_columns - 2, 0) // 32) for each in layers
    )
    stirred = max(each.rows * -(-each.columns // 32) for each in layers)
    counts = -(-sum(each.locations for each in layers) // 2)
    gauges = 2 * -(-layers[0].valid_rows * layers[0].valid_columns // 4) if model.sequential else 0
    return 2 * maps + stirred + flags + 2 * model.features + len(layers) + 1 + counts + gauges


def _header(model: EfficientMDD, name: str) -> str:
    layers = model.layers
    macros = {
        "NAME": string(name),
        "IDENTITY": _identity(model),
        "LAYERS": len(layers),
        "BRANCHES": len(layers) + 1,
        "FEATURES": model.features,
        "WINDOW_FRAMES": f"{model.window}u",
        "FRAME_VALUES": model.values,
        "FRAME_ROWS": sum(len(each.channels) * each.rows for each in layers),
        "ROW_VALUES": f"{max(each.columns * each.steps for each in layers)} /* the longest row */",
        "WORK_WORDS": work_words(model),
    }
    mismatch = _MISMATCHES[model.sequential_on]
    if model.sequential_on:
        macros["SEQUENTIAL"] = 1
    definitions = "\n".join(f"#define EMDD_MODEL_{key} {value}" for key, value in macros.items())
    return f"""{FIRST_LINE}
 *
{textwrap.fill(WHERE_THE_CORE_IS, 100, initial_indent=" * ", subsequent_indent=" * ")}
 */
#ifndef EMDD_MODEL_H
#define EMDD_MODEL_H

#include "emdd.h" /* in firmware/core/include of the repository */

#if EMDD_MODEL_FORMAT != {MODEL_FORMAT}
#error "this model was exported for another version of the core; export it again"
#endif
{mismatch}
#endif

{definitions}

#ifdef __cplusplus
extern "C" {{
#endif

extern const emdd_model emdd_fitted_model;

#ifdef __cplusplus
}}
#endif

#endif
"""


def _source(model: EfficientMDD) -> str:
    scales = split(model.scales, [len(layer.channels) for layer in model.layers])
    arrays, layers, scorers = [], [], []
    for number, (layer, own) in enumerate(zip(model.layers, scales, strict=True)):
        channels = (f"{each}u" for each in layer.channels)
        arrays.append(array("uint32_t", f"layer{number}_channels", channels))
        arrays.append(array("float", f"layer{number}_scales", floats(own)))
        layers.append(_layer(layer, f"layer{number}"))
    for precision in PRECISIONS:
        tables, others = _scorer_parts(model, precision)
        arrays += [array("float", f"{precision}_{key}", floats(tables[key])) for key in tables]
        [threshold] = floats(model.scorer(precision).threshold)
        names = {key: f"{precision}_{key}" for key in tables}
        scorers.append(structure({**names, "threshold": threshold, **others}))
    fields = {
        "identity": "EMDD_MODEL_IDENTITY",
        "layer_count": "EMDD_MODEL_LAYERS",
        "layers": "layers",
        "variance_floor_steps": model.variance_floor_steps,
        "flat_below_squared": floats(flat_variance_share(model.flat_below))[0],
        "persistent_above_percent": model.persistent_above_percent,
        "history_frames": model.history_frames,
        "warm_up_frames": model.warm_up_frames,
        "window_frames": "EMDD_MODEL_WINDOW_FRAMES",
        "scorers": braced(scorers),
    }
    if model.sequential:
        decoder = model.sequential.decoder
        arrays.append(array("int8_t", "polarities", map(str, decoder.polarities)))
        settings = {"channel": decoder.channel, "decay": decoder.decay, "rest": row(decoder.rest)}
        fields["decoder"] = structure({**settings, "polarities": "polarities"})
    tables_text = "\n".join(arrays)
    return f"""{FIRST_LINE} */
#include "emdd_model.h"

#if EMDD_MODEL_IDENTITY != {_identity(model)}
#error "emdd_model.h and emdd_model.c are of different models; export again"
#endif

{tables_text}
static const emdd_layer layers[] = {braced(layers)};

const emdd_model emdd_fitted_model = {structure(fields)};
"""


def _scorer_parts(
    model: EfficientMDD, precision: Precision
) -> tuple[dict[str, ArrayLike], dict[str, object]]:
    """The arrays that an `emdd_scorer` points to, and its fields after the threshold."""
    frame = built_in_frame(model)
    samples = model.quantise(frame) if precision == "int16" else frame
    stream = model.stream(precision)
    check = stream.push(samples)
    tables = {key: each for key, each in vars(model.scorer(precision)).items() if np.ndim(each)}
    tables |= {"check_features": check.features, "check_branches": check.branches}
    others: dict[str, object] = {
        "check_flat_locations": model.frame_features(samples, precision)[1].sum()
    }
    if (rule := model.sequential) and stream.sequential and check.sequential:
        own = (
            each[PRECISIONS.index(precision)] for each in (rule.usual, rule.scales, rule.thresholds)
        )
        limits = zip(*map(floats, own), rule.holds, strict=True)
        expected = [*check.sequential.branches.values(), stream.sequential.gauges.within]
        others |= {"limits": braced(map(row, limits)), "check_sequential": row(floats(expected))}
    return tables, others


def _layer(layer: SampledLayer, prefix: str) -> str:
    pointers = {"host_channels": f"{prefix}_channels", "scales": f"{prefix}_scales"}
    sizes = ("rows", "columns", "valid_rows", "valid_columns", "steps", "host_layer", "stride")
    grid = {key: getattr(layer, key) for key in sizes}
    return structure({"channels": len(layer.channels), **grid, **pointers})


def _identity(model: EfficientMDD) -> str:
    return f"0x{model.identity:08X}u"
