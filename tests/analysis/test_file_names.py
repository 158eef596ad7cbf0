"""A figure is named after a target, a variant and an attribute, which may be any text."""

import pytest

pytest.importorskip("matplotlib")
from spanmix_analysis.plates import file_name


@pytest.mark.parametrize("name", ["../../out", "/out", "..\\out\0", "\n.out."])
def test_a_figures_name_is_never_a_path(name):
    taken = set()
    names = [file_name(f"forms {name}", taken) for _ in range(2)]
    assert names == ["forms-out", "forms-out-2"]
