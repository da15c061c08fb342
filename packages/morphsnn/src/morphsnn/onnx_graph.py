"""A module as an ONNX graph, by the faster of torch's two exporters that can serve."""

import io
import logging
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import onnx
import torch
from torch import Tensor, nn

INPUT = "frames"
OPSET = 18
LOGGERS = ("torch.onnx", "onnxscript")


def graph_of(
    module: nn.Module, example: Tensor, outputs: Sequence[str], *, may_trace: bool
) -> onnx.ModelProto:
    """The graph for a batch of any size, which is the first axis of the input and the outputs."""
    # The exporters speak of their own deprecations, and of optional packages.
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        if may_trace:
            with suppress(Exception):  # torch means to drop the tracer, and has not said how.
                return _by_tracer(module, example, outputs)
        return _by_torch_export(module, example, outputs)


def _by_tracer(module: nn.Module, example: Tensor, outputs: Sequence[str]) -> onnx.ModelProto:
    """TorchScript records real tensors, which is many times as fast as reasoning about shapes."""
    file: Any = io.BytesIO()
    symbolics: Any = torch.onnx
    symbolics.register_custom_op_symbolic("aten::asinh", lambda g, x: g.op("Asinh", x), OPSET)
    try:
        torch.onnx.export(
            *(module, (example,), file),
            input_names=[INPUT],
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (INPUT, *outputs)},
            opset_version=OPSET,
            dynamo=False,
        )
    finally:
        symbolics.unregister_custom_op_symbolic("aten::asinh", OPSET)
    return onnx.load_model_from_string(file.getvalue())


def _by_torch_export(module: nn.Module, example: Tensor, outputs: Sequence[str]) -> onnx.ModelProto:
    levels = {logger: logger.level for logger in map(logging.getLogger, LOGGERS)}
    try:
        for logger in levels:
            logger.setLevel(logging.ERROR)
        program: Any = torch.onnx.export(
            module,
            (example,),
            input_names=[INPUT],
            output_names=outputs,
            dynamic_shapes=[{0: "batch"}],
            verbose=False,
        )
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # They hold the paths of this machine's source files.
    model: onnx.ModelProto = program.model_proto
    return model
