"""The manual names every command and key."""

import re

import pytest
from manual import section_of
from program import ROOT, spanmix


def test_every_command_has_an_example():
    commands = re.findall(r"(?m)^  ([a-z]+) ", spanmix("--help").stdout)
    manual = "".join(section_of(page) for page in (ROOT / "docs").glob("*.md"))
    assert "resolve" in commands
    assert [name for name in commands if not re.search(rf"(?m)^spanmix {name} ", manual)] == []


@pytest.mark.parametrize(
    ("source", "page"),
    [
        ("config/config.c", "docs/training.md"),
        ("config/stage.c", "docs/training.md"),
        ("config/schedule.c", "docs/training.md"),
        ("experiment/plan/experiment.c", "docs/experiments.md"),
        ("experiment/plan/published.c", "configs/README.md"),
    ],
)
def test_every_key_is_described(source, page):
    keys = re.findall(r'\{"(\w+)", SM_SETTING_', (ROOT / "src" / source).read_text())
    text = section_of(page)
    assert keys and [key for key in keys if not re.search(f'[`"]{key}[`"]', text)] == []
