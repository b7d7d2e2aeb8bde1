"""The test suite does not run the benchmarks, so check that they can still be imported."""

import pkgutil
from importlib import import_module

import pytest

from tests import benchmarks

MODULE_NAMES = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"
]


@pytest.mark.parametrize("name", MODULE_NAMES)
def test_benchmark_module_is_importable(name):
    assert import_module(f"tests.benchmarks.{name}").__doc__
