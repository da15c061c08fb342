"""The options that commands share, and the longer ones."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Graph = Annotated[
    str | None,
    Argument(
        metavar="GRAPH",
        help="A folder with edges.csv, and perhaps features.csv and labels.csv; an edge file; "
        "an .npz file; or Cora, CiteSeer or PubMed.",
    ),
]
Edges = Annotated[Path | None, Option(metavar="FILE", help="Edges: source,target.")]
Features = Annotated[Path | None, Option(metavar="FILE", help="Features: id, then numbers.")]
Labels = Annotated[
    Path | None, Option(metavar="FILE", help="Labels of some nodes: id,label and perhaps split.")
]
Split = Annotated[int, Option(min=0, help="Which split, in a file that stores several.")]
Root = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where Planetoid sets are kept.  [default: ~/.cache/pyg/planetoid]"),
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Epochs = Annotated[int | None, Option(min=1, help="Training epochs.  [default: automatic]")]

_REPEAT = "Repeat it for several."
Attacks = Annotated[
    list[str] | None,
    Option(
        "--attack",
        help="gaussian, salt-pepper, salt-pepper-sparse, add, remove, flip, look-alike, prbcd, "
        f"metattack or nettack. {_REPEAT}  [default: all that suit the graph]",
    ),
]
Levels = Annotated[
    list[float] | None,
    Option("--level", help=f"From 0 to 1. {_REPEAT}  [default: each attack's own]"),
]
Modes = Annotated[
    list[str] | None,
    Option("--mode", help=f"evasion or poisoning. {_REPEAT}  [default: each attack's own]"),
]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        help="ssel, ssel-spiking, without-ssel, gcn, gat, mlp, gcn-jaccard, spiking-gcn or an "
        f"ablation. {_REPEAT}  [default: those eight]",
    ),
]
Published = Annotated[
    Path | None,
    Option(metavar="DIR", help="Pro-GNN's attacked graphs, for metattack and nettack."),
]
PublishedLevels = Annotated[
    list[float] | None,
    Option("--published-level", help=f"Such as 0.25, or 5 for nettack. {_REPEAT}  [default: all]"),
]
