"""A layer's arithmetic and memory traffic, and an estimate of their energy (Tables 8 and 9)."""

from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass
from typing import Any, Self

from snncore.operations import ADDITION_J, Operations

# What the paper's Table 9 comes to for each word that is read or written.
ACCESS_J = 100e-12


@dataclass(frozen=True)
class Cost(Operations):
    """Operations, and the words of memory that they read and write.

    Attributes:
        potentials, parameters, in_out: Accesses to membrane potentials, to weights, and to the
            values that pass between layers.
        addresses: Additions that find the neuron which an input reaches.
    """

    potentials: int = 0
    parameters: int = 0
    in_out: int = 0
    addresses: int = 0

    @classmethod
    def scattered(cls, name: str, macs: int = 0, additions: int = 0) -> Self:
        """Synapses driven by their inputs: each reads its weight, and changes a potential."""
        synapses = macs + additions
        return cls(name, macs, additions, 2 * synapses, synapses, 0, synapses)

    @classmethod
    def gathered(cls, name: str, macs: int = 0, additions: int = 0) -> Self:
        """Sums kept in a register: each product reads a weight and an input, each term an input."""
        return cls(name, macs, additions, parameters=macs, in_out=macs + additions)

    @classmethod
    def total(cls, name: str, costs: Iterable["Cost"]) -> Self:
        return cls(name, *map(sum, zip(*(astuple(cost)[1:] for cost in costs), strict=True)))

    def shared_by(self, samples: int) -> Self:
        return type(self)(self.name, *(round(count / samples) for count in astuple(self)[1:]))

    @property
    def breakdown_j(self) -> dict[str, float]:
        """The columns of Table 9."""
        return {
            "potentials": self.potentials * ACCESS_J,
            "parameters": self.parameters * ACCESS_J,
            "in_out": self.in_out * ACCESS_J,
            "operations": self.energy_j,
            "addresses": self.addresses * ADDITION_J,
        }

    @property
    def total_j(self) -> float:
        return sum(self.breakdown_j.values())

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "estimated_j": {**self.breakdown_j, "total": self.total_j}}
