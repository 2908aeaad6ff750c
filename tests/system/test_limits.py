"""Jobs are measured, and held to their memory and disk, with control groups and without."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

from harness import HELD, RUNNING, is_alive, wait_until

# Takes so many MiB in each of so many processes. It ends once it finds "gate", or a slot of at
# least `enough` MiB.
HOG = f"""#!{sys.executable}
import os, re, sys, time
mib, processes, enough = map(int, sys.argv[1:])
for _ in range(processes - 1):
    if os.fork() == 0:
        break
taken = b"x" * (mib << 20)
slot = int(re.search(r"^Memory = (\\d+)", open(os.environ["_CONDOR_MACHINE_AD"]).read(), re.M)[1])
while slot < enough and not os.path.exists("gate"):
    time.sleep(0.05)
"""
NEVER = 1 << 30


@pytest.fixture(params=["cgroups", "sampling"])
def limited(request, pool):
    pool.start(USE_CGROUPS=request.param == "cgroups", NUM_CPUS=2, MEMORY=1000, UPDATE_INTERVAL=1)
    pool.write("hog", HOG, mode=0o755)
    if request.param == "cgroups":
        pool.run("xsubmit", "-wait", "-", input="executable = /bin/sleep\narguments = 0.1\nqueue\n")
        if "jobs get control groups" not in pool.logs()["launcher.log"]:
            pytest.skip("this user may not make control groups here")
    return pool


def submit_hog(pool, mib, extra="", processes=1, enough=NEVER):
    return pool.submit(f"executable = hog\narguments = {mib} {processes} {enough}\nlog = log\n"
                       f"{extra}\nqueue\n")


def wait_for_job(pool, cluster, constraint):
    return wait_until(lambda: pool.queue(cluster, "-constraint", constraint), constraint)[0]


def test_a_job_that_outgrows_its_memory_runs_again_with_more_and_says_so(limited):
    cluster = submit_hog(limited, 50, "request_memory = 100", processes=3, enough=200)
    limited.wait(cluster)
    ad, = limited.history(cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"], ad["FirstRequestMemory"]) == (0, 2, 100)
    assert ad["RequestMemory"] >= 200
    assert re.search(r"needed more than its 100 MB .* runs again with \d+ MB, .* up to 1000 MB",
                     limited.read("log"))


@pytest.mark.parametrize("command, starts", [("retry_request_memory = false", 1),
                                             ("retry_request_memory = 60, 70", 3),
                                             ("retry_request_memory_max = 80", 2)])
def test_a_job_that_may_not_grow_enough_is_held(limited, command, starts):
    cluster = submit_hog(limited, 100, f"request_memory = 50\n{command}")
    ad, = limited.wait_for_status(cluster, HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"], ad["NumJobStarts"]) == (34, 102, starts)
    limited.open_gate()
    limited.run("xqedit", cluster, "RequestMemory", 200)
    limited.run("xrelease", cluster)
    limited.wait(cluster)


def test_a_job_without_a_request_may_use_what_is_free_and_is_measured_as_it_runs(limited):
    cluster = submit_hog(limited, 300)
    first = wait_for_job(limited, cluster, "MemoryUsage >= 300")
    wait_for_job(limited, cluster, f"time() > {first['JobStartDate']} + 4")  # it has met some polls
    limited.open_gate()
    limited.wait(cluster)
    ad, = limited.history(cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 1) and 300 <= ad["MemoryUsage"] < 400


def test_when_memory_runs_out_the_job_that_took_most_beyond_its_share_goes(limited):
    limited.run("xconfig", "-set", "MEMORY=400")
    honest = submit_hog(limited, 200, "request_memory = 250")
    limited.wait_for_status(honest, RUNNING)
    greedy = submit_hog(limited, 250)
    assert "ran short" in wait_for_job(limited, greedy, "RequestMemory > 250")["VacateReason"]
    limited.open_gate()
    limited.wait(honest, greedy)
    assert limited.history(honest)[0]["NumJobStarts"] == 1


@pytest.fixture
def cramped(pool):
    """A pool that believes in 1000 MB, within a control group that has 250."""
    own = re.search(r"^\d+:memory:(.*)", Path("/proc/self/cgroup").read_text(), re.M)
    if not own or not os.access(f"/sys/fs/cgroup/memory{own[1]}", os.W_OK):
        pytest.skip("it needs to make a control group of version 1")
    group = Path(tempfile.mkdtemp(prefix="cramped_", dir=f"/sys/fs/cgroup/memory{own[1]}"))
    (group / "memory.limit_in_bytes").write_text("250M")
    (group / "memory.swappiness").write_text("0")
    pool.write("hog", HOG, mode=0o755)
    pool.run("sh", "-c", f"echo $$ > {group}/cgroup.procs && xpool start -set MEMORY=1000")
    yield pool
    pool.stop()
    removal = ["find", group, "-type", "d", "-delete"]
    wait_until(lambda: pool.run(*removal, status=None).returncode == 0, "the group to go")


def test_a_job_that_its_host_kills_within_its_request_runs_again_as_it_is_but_not_for_ever(cramped):
    ad, = cramped.wait_for_status(submit_hog(cramped, 300, "request_memory = 400"), HELD)
    assert (ad["RequestMemory"], ad["NumJobStarts"], ad["HoldReasonCode"]) == (400, 3, 34)
    assert "host ran out of memory" in ad["HoldReason"]
    assert cramped.read("log").count("Reason: The host ran out of memory") == 2


def test_a_job_that_its_host_kills_above_its_share_has_outgrown_it(cramped):
    assert wait_for_job(cramped, submit_hog(cramped, 300), "RequestMemory > 128")["NumVacates"]


def test_the_page_cache_does_not_count(limited):
    if limited.run("stat", "-fc", "%T", ".").stdout == "tmpfs\n":
        pytest.skip("the files of this folder are memory")
    limited.write("reader", f"""#!{sys.executable}
import mmap, os, time
with open("large", "w+b") as file:
    for _ in range(200):
        file.write(bytes(1 << 20))
        os.fdatasync(file.fileno())
    pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
while not os.path.exists("gate"):
    sum(pages[::4096])
""", mode=0o755)
    cluster = limited.submit("executable = reader\nrequest_memory = 64\nqueue\n")
    wait_for_job(limited, cluster, "RemoteUserCpu + RemoteSysCpu > 2 || NumJobStarts > 1")
    limited.open_gate()
    limited.wait(cluster)
    ad, = limited.history(cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 1) and ad["MemoryUsage"] < 64


def test_a_file_that_is_mapped_between_samples_hardly_counts(limited):
    limited.write("large", bytes(200 << 20))
    limited.write("reader", f"""#!{sys.executable}
import mmap
with open("large", "rb") as file:
    sum(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[::4096])
""", mode=0o755)
    cluster = limited.submit("executable = reader\nqueue\n")
    limited.wait(cluster)
    assert limited.history(cluster)[0]["MemoryUsage"] < 64


def test_a_job_is_told_of_the_memory_that_its_slot_had(pool):
    pool.start(NUM_CPUS=2, MEMORY=400, NUM_SLOTS=2).write("hog", HOG, mode=0o755)
    ad, = pool.wait_for_status(submit_hog(pool, 300, "request_memory = 50"), HELD)
    assert "more than its 200 MB" in ad["HoldReason"] and ad["NumJobStarts"] == 1


def test_what_a_job_has_written_is_not_taken_from_the_disk_twice(pool):
    pool.start(UPDATE_INTERVAL=1)
    pool.script("writer.sh", 'head -c 100M /dev/zero > "$_CONDOR_SCRATCH_DIR/f"; sleep 1000')
    wait_for_job(pool, pool.submit("executable = writer.sh\nrequest_disk = 200 MB\nqueue\n"),
                 "DiskUsage >= 100 * 1024")

    def used_by_jobs_kib():
        disk = os.statvfs(pool.dir)
        return pool.json("xstatus")[0]["TotalDisk"] - disk.f_bavail * disk.f_frsize // 1024
    wait_until(lambda: 90 * 1024 < used_by_jobs_kib() < 110 * 1024, "the total to allow for it")


def test_a_periodic_expression_sees_the_usage_of_a_running_job(limited):
    cluster = submit_hog(limited, 100, "periodic_hold = MemoryUsage > 90")
    assert limited.wait_for_status(cluster, HELD)[0]["HoldReasonCode"] == 3


def test_nothing_of_a_job_outlives_it(limited):
    limited.script("leaver.sh", "setsid sleep 1000 &\necho $!\ncat /proc/self/cgroup")
    limited.wait(limited.submit("executable = leaver.sh\noutput = out\nqueue\n"))
    pid, *groups = limited.read("out").splitlines()
    wait_until(lambda: not is_alive(pid), "the orphan to end")
    made = {os.path.basename(group) for group in groups if re.search(r"/xpool_\w+_\d+$", group)}
    assert bool(made) == (limited.run("xconfig", "USE_CGROUPS").stdout.lower() == "true\n")
    # Other tests' groups go meanwhile, which os.walk() allows.
    wait_until(lambda: not any(made & set(names) for _, names, _ in os.walk("/sys/fs/cgroup")),
               "its group to go")


@pytest.mark.parametrize("limited", ["cgroups"], indirect=True)
def test_groups_that_a_job_makes_below_its_own_go_with_it(limited):
    limited.script("nester.sh", """
        own=$(sed -n 's|^[0-9]*:memory:|memory|p' /proc/self/cgroup)
        cd "/sys/fs/cgroup/${own:-$(sed -n 's|^0::||p' /proc/self/cgroup)}" || exit
        case $PWD in */xpool_*) mkdir -p inner/most && pwd;; esac
        setsid sleep 1000 &
        echo $! > inner/most/cgroup.procs""")
    limited.wait(limited.submit("executable = nester.sh\noutput = out\nqueue\n"))
    group = Path(limited.read("out").strip())
    assert group.name.startswith("xpool_")
    wait_until(lambda: not group.exists(), "its group to go")


def test_a_job_that_outgrows_its_request_disk_is_held_but_not_one_without(pool):
    pool.script("writer.sh", 'head -c 8M /dev/zero > "$_CONDOR_SCRATCH_DIR/large"\n'
                             "until [ -e gate ]; do sleep 0.05; done")
    cluster = pool.start(NUM_CPUS=2).submit(
        "executable = writer.sh\nqueue\nrequest_disk = 2 MB\nqueue\n")
    held, = pool.wait_for_status(cluster, HELD)
    assert (held["ProcId"], held["HoldReasonCode"], held["HoldReasonSubCode"]) == (1, 34, 104)
    wait_for_job(pool, f"{cluster}.0", "DiskUsage >= 8192")
    pool.open_gate()
    pool.wait(f"{cluster}.0")
    assert pool.history(cluster)[0]["NumJobStarts"] == 1
