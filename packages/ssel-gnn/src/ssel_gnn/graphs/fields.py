"""A graph without PyG, which takes seconds to import. Files are read into one."""

import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from torch_geometric.data import Data


class Fields(SimpleNamespace):
    """What this package uses of a PyG `Data`: fields by name, of which None counts as absent."""

    x: Any = None
    y: Any = None

    def __contains__(self, name: str) -> bool:
        return getattr(self, name, None) is not None

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self, name, value)


AnyGraph: TypeAlias = "Data | Fields"


def is_graph(given: object) -> bool:
    pyg = sys.modules.get("torch_geometric.data")  # Whoever has a `Data` has imported it.
    return isinstance(given, Fields) or (pyg is not None and isinstance(given, pyg.Data))


def as_data(graph: AnyGraph) -> "Data":
    from torch_geometric.data import Data

    return Data(**vars(graph)) if isinstance(graph, Fields) else graph
