"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from morphsnn.setting_fields import Dataset

Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or its model file.")]
Data = Annotated[Path, Argument(metavar="DATA", help="A folder with a subfolder for each class.")]
Out = Annotated[Path, Option(metavar="RUN", help="The folder to save the classifier in.")]
Manifest = Annotated[
    Path | None, Option(help="A CSV file of subjects, labels or parts, for DATA/manifest.csv.")
]
PublicSet = Annotated[Dataset | None, Option(help="The public data set that DATA holds.")]
FalseAlarmRate = Annotated[
    float | None,
    Option(help="Share of known inputs to call unknown, in place of the saved one; 0 for none."),
]
Config = Annotated[Path | None, Option(help="A TOML file of settings; flags win.")]
Cache = Annotated[Path | None, Option(help="A folder that keeps frames between runs.")]
