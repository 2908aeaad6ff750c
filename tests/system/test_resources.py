"""GPUs and a machine's own resources are handed out by identity."""

import os

import pytest

from harness import IDLE, RUNNING, wait_until

NVIDIA_SMI = """
case $* in
-q) echo 'CUDA Version                              : 12.4' ;;
*) echo '0, GPU-aaaa, NVIDIA T4, 15360, 550.54, 7.5'
   echo '1, GPU-bbbb, NVIDIA A100, 81920, 550.54, 8.0' ;;
esac
"""


@pytest.fixture
def with_gpus(pool):
    folder = pool.script("driver/nvidia-smi", NVIDIA_SMI).parent
    pool.env["PATH"] = f"{folder}{os.pathsep}{pool.env['PATH']}"
    pool.env.pop("CUDA_VISIBLE_DEVICES", None)
    return pool


def submit_teller(pool, variable, extra, count=1):
    """Each job writes the variable to CLUSTER.PROC, and then waits for the gate."""
    pool.script("teller.sh", 'printenv "$1"\nuntil [ -e gate ]; do sleep 0.05; done')
    return pool.submit(f"executable = teller.sh\narguments = {variable}\n"
                       f"output = $(Cluster).$(Process)\n{extra}\nqueue {count}\n")


def told(pool, job):
    path = pool.work / job
    return wait_until(lambda: path.exists() and path.read_text(), f"the output of {job}").strip()


def test_each_job_gets_gpus_of_its_own_and_others_see_none(with_gpus):
    pool = with_gpus.start(NUM_CPUS=4)
    assert pool.json("xstatus")[0]["TotalGPUs"] == 2
    submit_teller(pool, "CUDA_VISIBLE_DEVICES", "request_gpus = 1", 3)
    submit_teller(pool, "CUDA_VISIBLE_DEVICES", "")
    assert {told(pool, "1.0"), told(pool, "1.1")} == {"GPU-aaaa", "GPU-bbbb"}
    assert told(pool, "2.0") == ""
    assert pool.queue("1.2")[0]["JobStatus"] == IDLE
    pool.run("xpool", "restart")
    pool.run("xrm", "1.1")
    assert told(pool, "1.2") == told(pool, "1.1")


@pytest.mark.parametrize("wish", ["require_gpus = Capability >= 8", "gpus_minimum_memory = 40 GB",
                                  "gpus_minimum_capability = 8.0"])
def test_a_job_waits_for_the_gpu_that_suits_it(with_gpus, wish):
    pool = with_gpus.start(NUM_CPUS=4)
    submit_teller(pool, "CUDA_VISIBLE_DEVICES", f"request_gpus = 1\n{wish}", 2)
    assert told(pool, "1.0") == "GPU-bbbb"
    submit_teller(pool, "CUDA_VISIBLE_DEVICES", "request_gpus = 1")
    assert told(pool, "2.0") == "GPU-aaaa"
    pool.open_gate()
    assert told(pool, "1.1") == "GPU-bbbb"


def test_a_pool_keeps_to_the_gpus_that_it_was_given(with_gpus):
    with_gpus.env["CUDA_VISIBLE_DEVICES"] = "1"
    assert with_gpus.start().json("xstatus")[0]["DetectedGPUs"] == "GPU-bbbb"


def test_a_driver_that_fails_leaves_a_machine_without_gpus(with_gpus):
    with_gpus.script("driver/nvidia-smi", "echo 'it has failed'; exit 9")
    with_gpus.write("job.sub", "executable = /bin/true\nrequest_gpus = 1\nqueue\n")
    assert "request_gpus" in with_gpus.run("xsubmit", "job.sub").stderr.lower()


def test_resources_of_a_machines_own_are_counted_or_named(pool):
    pool.start(NUM_CPUS=8, MACHINE_RESOURCE_Boards="left, middle, right",
               ENVIRONMENT_FOR_AssignedBoards="BOARDS", MACHINE_RESOURCE_Tokens=5)
    submit_teller(pool, "BOARDS", "request_boards = 2")
    assert told(pool, "1.0") == "left,middle"
    submit_teller(pool, "_CONDOR_AssignedBoards", "request_Boards = 1")
    assert told(pool, "2.0") == "right"
    counted = pool.submit_gated(3, "request_tokens = 2")
    pool.wait_for_status(counted, RUNNING, 2)
    assert "tokens" in pool.run("xqueue", "-why", f"{counted}.2").stdout.lower()
    assert pool.json("xstatus")[0]["Tokens"] == 1
    pool.open_gate()
    pool.wait(counted)


def test_no_job_starts_before_a_slow_driver_has_shown_the_gpus(with_gpus):
    pool = with_gpus.start(NUM_CPUS=0)
    submit_teller(pool, "CUDA_VISIBLE_DEVICES", "")
    pool.stop()
    pool.script("driver/nvidia-smi", "sleep 0.5" + NVIDIA_SMI)
    pool.start(NUM_CPUS=1)
    assert told(pool, "1.0") == ""


def test_a_machine_that_offers_none_of_its_gpus_hides_them(with_gpus):
    submit_teller(with_gpus.start(MACHINE_RESOURCE_GPUs=0), "CUDA_VISIBLE_DEVICES", "")
    assert told(with_gpus, "1.0") == ""
