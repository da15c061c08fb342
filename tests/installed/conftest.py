from functools import cache

import pytest

from bare import BareEnvironment, wheel, with_core


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """By package, an environment with its wheel and no extras."""

    @cache
    def environment(package):
        sources = ["--no-index", *map(wheel, with_core(package))]
        return BareEnvironment(tmp_path_factory.mktemp(package), [package], sources)

    return environment
