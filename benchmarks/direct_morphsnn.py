"""MorphSNN written directly from its equations on SpikingJelly 2.0: the speed peer and an oracle.

Each node is its own convolution, BatchNorm and PLIF, and feature maps are diffused on the graph.
Whatever does not wait for the graph runs on all steps at once, in SpikingJelly's multi-step mode.
Parameters are named as in the authors' checkpoints.
"""

import torch
from spikingjelly.activation_based import functional, layer, neuron, surrogate
from torch import Tensor, nn

from morphsnn.model import ModelConfig, StageConfig

HEADS = 4


class Neuron(neuron.ParametricLIFNode):
    """With a 16-bit voltage SpikingJelly leaves its GPU kernels, so a GPU's stays in float32."""

    def materialize_states(
        self, inputs: tuple[Tensor, ...], states: tuple[object, ...], step_mode: str
    ) -> tuple[object, ...]:
        currents, (voltage, *others) = inputs[0], states
        if not currents.is_cuda:
            return super().materialize_states(inputs, states, step_mode)
        if isinstance(voltage, float):
            step = currents[0] if step_mode == "m" else currents
            voltage = torch.full_like(step, voltage, dtype=torch.float32)
        return voltage, *others


def make_node(in_channels: int, width: int, step_mode: str) -> nn.Sequential:
    return nn.Sequential(
        nn.Sequential(
            layer.Conv2d(in_channels, width, 3, padding=1, bias=False, step_mode=step_mode),
            layer.BatchNorm2d(width, step_mode=step_mode),
        ),
        Neuron(surrogate_function=surrogate.Sigmoid(4.0), detach_reset=True, step_mode=step_mode),
    )


def pool(maps: Tensor) -> Tensor:
    return nn.functional.avg_pool2d(maps.flatten(0, -4), 2).unflatten(0, maps.shape[:-3])


class Source(nn.Module):
    def __init__(self, in_channels: int, width: int, step_mode: str) -> None:
        super().__init__()
        self.conv = make_node(in_channels, width, step_mode)

    def forward(self, maps: Tensor) -> Tensor:
        return pool(self.conv(maps))


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.W = nn.Linear(width, width, bias=False)
        self.a = nn.Parameter(nn.init.xavier_uniform_(torch.empty(HEADS, 2 * width // HEADS)))
        self.dropout = nn.Dropout(0.2)

    def forward(self, traces: Tensor) -> Tensor:
        heads = self.W(traces).unflatten(-1, (HEADS, -1))
        as_row, as_column = ((heads * half).sum(-1) for half in self.a.chunk(2, 1))
        scores = nn.functional.leaky_relu(as_row[:, :, None] + as_column[:, None], 0.2)
        symmetric = ((scores + scores.transpose(1, 2)) / 2).mean(-1)
        return self.dropout((symmetric / 0.01).softmax(-1))


class Gate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(width, width // 16, bias=False)
        self.excite = nn.Linear(width // 16, width, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        scales = self.excite(self.squeeze(maps.mean((0, 3, 4))).relu()).sigmoid()
        return maps * scales[..., None, None]


class Block(nn.Module):
    def __init__(self, in_channels: int, stage: StageConfig, config: ModelConfig) -> None:
        super().__init__()
        self.config, self.pool_output = config, stage.pool_output
        width, nodes = stage.width, stage.nodes
        self.gate = Gate(width) if config.gates else nn.Identity()
        step_mode = "s" if config.plastic else "m"
        others = [make_node(width, width, step_mode) for _ in range(nodes - 1)]
        self.module_list = nn.ModuleList([Source(in_channels, width, step_mode), *others])
        self.output_weights = nn.Parameter(torch.ones(nodes))
        if config.plastic:
            self.feature_transform = nn.Sequential(
                nn.Identity(), nn.Linear(width, width), nn.ReLU()
            )
            self.gat_builder = Attention(width)
            self.register_buffer("beta_param", torch.tensor(config.graph_momentum))

    def read_out(self, outputs: list[Tensor]) -> Tensor:
        weights = self.output_weights.sigmoid()
        mixed = sum(weight * output for weight, output in zip(weights, outputs, strict=True))
        return pool(mixed) if self.pool_output else mixed

    def forward(self, maps: Tensor) -> Tensor:
        if self.config.plastic:
            return self.forward_plastic(maps)
        source_node, *others = self.module_list
        source = source_node(maps)
        share = source / len(self.module_list)
        return self.gate(self.read_out([source, *(node(share) for node in others)]))

    def forward_plastic(self, maps: Tensor) -> Tensor:
        batch, nodes = maps.shape[1], len(self.module_list)
        graph = self.output_weights.new_full((batch, nodes, nodes), 1 / nodes)
        traces = graph.new_zeros((batch, nodes, self.gat_builder.W.in_features))
        results = []
        for frame in maps:
            result, graph, traces = self.step(frame, graph.detach(), traces)
            results.append(result)
        return torch.stack(results)

    def step(self, frame: Tensor, graph: Tensor, traces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        config, (source_node, *others) = self.config, self.module_list
        decay, beta = config.trace_decay, config.graph_momentum
        source = source_node(frame)
        rate = source.mean((2, 3))
        first = decay * traces[:, 0] + (1 - decay) * self.feature_transform(rate)
        traces = torch.cat([first[:, None], traces[:, 1:]], 1)
        graph = beta * graph + (1 - beta) * self.gat_builder(traces)
        kept = graph * (graph >= graph.topk(min(config.top_k, len(others) + 1)).values[..., -1:])
        symmetric = (kept + kept.mT) / 2
        inverse_root = (symmetric.sum(-1) + 1e-6) ** -0.5
        operator = inverse_root[:, :, None] * symmetric * inverse_root[:, None]
        # The other rows of the graph signal are zero, so they need not be multiplied out.
        shares = torch.linalg.matrix_power(operator, config.diffusion_steps)[:, 1:, 0]
        shares = shares.to(source.dtype).T[..., None, None, None]
        outputs = [node(share * source) for node, share in zip(others, shares, strict=True)]
        rates = torch.stack([rate, *(output.mean((2, 3)) for output in outputs)], 1)
        traces = decay * traces + (1 - decay) * self.feature_transform(rates)
        return self.read_out([source, *outputs]), graph, traces


class DirectMorphSNN(nn.Module):
    """The three-stage models without shortcuts: those for events, and CIFAR's."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.pool_stem = config.pool_stem
        self.conv1 = make_node(config.in_channels, config.stem_width, "m")
        widths = [config.stem_width, *(stage.width for stage in config.stages)]
        self.stsp_block, self.stsp_block2, self.stsp_block3 = (
            Block(width, stage, config) for width, stage in zip(widths, config.stages, strict=False)
        )
        self.fc = nn.Linear(widths[-1], config.classes)

    def forward(self, frames: Tensor) -> Tensor:
        maps = self.stsp_block3(self.stsp_block2(self.stsp_block(self.stem(frames))))
        return self.fc(maps.mean((0, 3, 4)))

    def stem(self, frames: Tensor) -> Tensor:
        if frames.stride(0):
            spikes = self.conv1(frames)
        else:  # A still image is convolved once.
            encode, fire = self.conv1
            spikes = fire(encode(frames[:1]).expand(len(frames), -1, -1, -1, -1))
        return pool(spikes) if self.pool_stem else spikes

    def compile_steps(self) -> None:
        """Compile the stem and one time step of each stage. All steps at once take far longer."""
        torch._dynamo.config.recompile_limit = 64
        self.stem = torch.compile(self.stem, dynamic=False)
        for block in (self.stsp_block, self.stsp_block2, self.stsp_block3):
            block.step = torch.compile(block.step, dynamic=False)

    def reset(self) -> None:
        """SpikingJelly's neurons keep their voltage until this is called."""
        functional.reset_net(self.conv1)
        for block in (self.stsp_block, self.stsp_block2, self.stsp_block3):
            functional.reset_net(block)
