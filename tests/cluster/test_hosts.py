"""Ranks on three hosts, each a network namespace, that talk over TCP."""

import os
import re
import subprocess
import uuid

import pytest
from cluster import TOOLS, is_alive, log_line, namespace, read_if_there, require, wait_for

TOOL = str(TOOLS / "netns-cluster")


@pytest.fixture
def hosts():
    """The cluster's name."""
    require("ip")
    name = f"sm{uuid.uuid4().hex[:8]}"
    with namespace("net"):  # skips the test where none can be made
        subprocess.run([TOOL, "up", name, "3"], check=True)
    yield name
    subprocess.run([TOOL, "down", name], check=True)


def across(hosts):
    return {"prefix": [TOOL, "mpirun", hosts, "-n", "3"], "ranks": 1}


def test_three_hosts_train_as_one_does(start, reference, run, hosts):
    job = start(run, moment=log_line(1), **across(hosts))
    assert len({os.readlink(f"/proc/{pid}/ns/net") for pid in job.hold().values()}) == 3
    job.release()
    job.finish(0)
    reference.check(run)


@pytest.mark.long
@pytest.mark.parametrize("host", [1, 3])
def test_all_ranks_exit_after_a_link_is_cut(start, reference, run, hosts, host):
    """Host 1 has mpirun and rank 0. mpirun itself may wait for the lost host for ever."""
    job = start(run, "--set", "timeout=3", moment=log_line(6), **across(hosts))
    ranks = job.hold()
    subprocess.run([TOOL, "link", hosts, str(host), "down"], check=True)
    job.release()
    wait_for(lambda: not any(map(is_alive, ranks.values())), "all ranks to go")
    wait_for(lambda: re.search(r"waited 3 s for", read_if_there(job.output)), "the message")
    assert "resuming after step 4," in reference.resume(run)
