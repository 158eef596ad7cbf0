"""Makes any sanitizer's report fail a test, whatever it expects of the status and the output."""

import os

import pytest
from program import ROOT

SANITIZED = os.environ.get("SPANMIX_SANITIZED") == "1"


def environment(folder):
    """Each process that has something to report writes a file in the folder."""
    common = f'log_path="{folder}/report":exitcode=99'
    return {
        "ASAN_OPTIONS": f"{common}:detect_leaks=1:detect_stack_use_after_return=1",
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
        "LSAN_OPTIONS": f'suppressions="{ROOT}/tests/tools/leaks.supp":print_suppressions=0',
        "G_SLICE": "always-malloc",  # GLib's own allocator would hide leaks and overflows
    }


def fail_on_reports(folder):
    reports = []
    for path in sorted(folder.iterdir()):
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    if reports:
        pytest.fail(f"{len(reports)} sanitizer report(s):\n" + "\n".join(reports), pytrace=False)
