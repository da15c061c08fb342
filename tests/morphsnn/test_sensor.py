from pathlib import Path

import pytest

from morphsnn import Framing
from morphsnn.data.sensor import report_rescaled, sensor_size
from morphsnn.data.survey import FileFacts
from snncore.errors import InputError


def survey(sizes):
    return {Path(f"{index}.bin"): FileFacts(*size, "") for index, size in enumerate(sizes)}


@pytest.mark.parametrize("strays", [[(256, 256)], [(34, 60)], [(256, 256), (200, 34), (250, 250)]])
def test_rare_outliers_do_not_set_the_size_unless_it_is_stated(strays):
    files, (width, height) = survey([*strays, *[(34, 34)] * 200]), strays[0]
    with pytest.raises(InputError, match=rf"^0\.bin: is {width}×{height}, though .* fit 34×34"):
        sensor_size(files, None, None)
    assert sensor_size(files, width, height) == (width, height)


def test_crops_of_every_size_are_no_outliers():
    crops = [(side, side) for side in range(10, 60)]
    assert sensor_size(survey([*crops, (110, 100)]), None, None) == (110, 100)
    with pytest.raises(InputError, match=r"50\.bin"):
        sensor_size(survey([*crops, (304, 240)]), None, None)


def test_two_common_sensors_are_no_outliers():
    assert sensor_size(survey([(34, 34)] * 90 + [(346, 260)] * 10), None, None) == (346, 260)


def test_only_recordings_that_state_another_size_are_reported_as_scaled(capsys):
    sizes = {"crop": (4, 4, "", False), "small": (4, 4, "", True), "same": (8, 8, "", True)}
    report_rescaled({Path(name): FileFacts(*facts) for name, facts in sizes.items()}, Framing(8, 8))
    assert capsys.readouterr().err == "Scaled to fit the 8×8 sensor: small\n"
