"""Unmodified MPI programs run across hosts and sites."""

import os
import re
import shutil
import signal
import sys

import pytest

from harness import BUILD_DIR, HELD, LOOPBACK, wait_until
from parallel import compile_program, finish, managers, needs, rank_pids, submit

EVERYWHERE = "mpi_sites = many"
HOSTS = "north1,north2,south1,south2"


def run_everywhere(pool, program, commands=""):
    ad = finish(pool, submit(pool, program, 8, f"{EVERYWHERE}\n{commands}"))
    assert (ad["ExitCode"], pool.read("out"), pool.read("err")) == (0, "ok 8\n", "")
    assert ",".join(sorted(ad["AllRemoteHosts"].split(","))) == HOSTS


def test_c_fortran_and_python_run_on_two_sites_of_two_hosts(head, grid, probe):
    pytest.importorskip("mpi4py")
    run_everywhere(head, probe)
    run_everywhere(head, compile_program("mpifort", "sum.f90", head.work))
    head.write("gather.py", """from mpi4py import MPI
world = MPI.COMM_WORLD
squares = world.allgather(world.rank ** 2)
assert squares == [rank ** 2 for rank in range(world.size)]
if world.rank == 0:
    print("ok", world.size)
""")
    run_everywhere(head, sys.executable, "arguments = gather.py\ntransfer_executable = false")


def test_ranks_may_fetch_each_others_addresses_on_demand(head, grid, probe):
    run_everywhere(head, probe, 'environment = "OMPI_MCA_pmix_base_async_modex=1 '
                                'OMPI_MCA_pmix_base_collect_data=0"')


def test_a_rank_of_another_job_is_not_taken_for_ones_own(pool):
    pool.start(NUM_CPUS=1).write("ask.py", """import ctypes, struct
pmix = ctypes.CDLL("libpmix.so.2")
pmix.PMIx_Error_string.restype = ctypes.c_char_p
assert pmix.PMIx_Init(ctypes.create_string_buffer(260), None, 0) == 0
stranger, value = struct.pack("256sI", b"another", 0), ctypes.c_void_p()
status = pmix.PMIx_Get(stranger, b"key", None, 0, ctypes.byref(value))
print(pmix.PMIx_Error_string(status).decode())
pmix.PMIx_Finalize(None, 0)
""")
    assert pool.run("xmpiexec", "-n", 1, sys.executable, "ask.py").stdout == "NOT-FOUND\n"


def test_the_tree_has_a_process_for_each_site_and_host(head, grid, probe):
    cluster = submit(head, probe, 8, f"{EVERYWHERE}\narguments = none 0")
    ranks = rank_pids(head, 8)
    tree = managers(head, cluster)
    assert sorted(level for level, _ in tree) == ["global"] + ["machine"] * 4 + ["site"] * 2
    assert len(set(tree.values())) == 7
    assert tree["global", "chief"] in head.processes()
    for name, host in grid.items():
        own = {pid for (_, machine), pid in tree.items() if machine == name}
        assert own <= set(host.processes())
        assert len(set(ranks) & set(host.processes())) == 2
    secret = re.search(rb"XPOOL_MPI_CONTACT=\d \d+ (\S+)",
                       open(f"/proc/{tree['machine', 'north1']}/environ", "rb").read())[1]
    assert secret not in open(f"/proc/{ranks[0]}/environ", "rb").read()
    assert secret.decode() not in head.run("xqueue", "-long").stdout
    head.open_gate()
    assert finish(head, cluster)["ExitCode"] == 0 and head.read("out") == "ok 8\n"


def test_six_slots_of_five_cores_run_thirty_ranks(pool):
    pool.start(NUM_CPUS=30)
    pool.script("rank.sh", 'echo $OMPI_COMM_WORLD_RANK $_CONDOR_PROCNO $_CONDOR_NPROCS '
                           '$OMP_NUM_THREADS $1')
    finish(pool, submit(pool, "rank.sh", 6,
                        "request_cpus = 5\nmpi_ranks = 30\narguments = $(Node)"))
    lines = sorted(tuple(map(int, line.split())) for line in pool.read("out").splitlines())
    assert lines == [(rank, rank // 5, 6, 1, rank // 5) for rank in range(30)]
    assert "no rank called MPI_Init" in pool.read("err")


def test_a_jdl_job_runs_with_more_ranks_than_one_host_has(head, grid, probe):
    shutil.copy(probe, head.work)
    head.write("job.jdl", 'JobType = "MPICH"; NodeNumber = 3; Executable = "probe";\n'
                          'StdOutput = "out"; InputSandbox = {"probe"}; OutputSandbox = {"out"};')
    head.run("xsubmit", "-wait", "job.jdl")
    assert head.read("out") == "ok 3\n"
    assert len({name[:5] for name in head.history()[0]["AllRemoteHosts"].split(",")}) == 1


def test_files_reach_each_host_once_and_come_back_from_each(head, add_host, probe):
    hosts = [add_host(name, NUM_CPUS=2, FILESYSTEM_DOMAIN=name) for name in ("one", "two")]
    shutil.copy(probe, head.work)
    head.write("data", "payload\n")
    head.script("run.sh", 'echo "$PWD $(cat data)" > made.$_CONDOR_PROCNO; exec ./probe')
    ad = finish(head, submit(head, "run.sh", 4, "transfer_input_files = data, probe\n"
                                                "transfer_output_files = made.$(Node)"))
    assert ad["ExitCode"] == 0 and head.read("out") == "ok 4\n"
    made = [head.read(f"made.{node}").split() for node in range(4)]
    assert {text for _, text in made} == {"payload"}
    assert sorted(os.path.dirname(folder) for folder in {folder for folder, _ in made}) == [
        str(host.dir / "execute") for host in hosts]


def test_a_job_outlives_the_daemons(head, add_host, probe):
    hosts = [add_host(name, NUM_CPUS=1) for name in ("one", "two")]
    cluster = submit(head, probe, 2, "arguments = none 0")
    ranks = rank_pids(head, 2)
    tree = managers(head, cluster)
    for pool, daemon in [(head, "schedd"), (head, "startd"), (head, "matchmaker"),
                         (hosts[0], "startd")]:
        os.kill(pool.daemons()[daemon], signal.SIGKILL)
    assert managers(head, cluster) == tree

    schedd = head.daemons()["schedd"]
    os.kill(schedd, signal.SIGSTOP)
    head.open_gate()
    wait_until(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in ranks))
    os.kill(schedd, signal.SIGKILL)
    ad = finish(head, cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"], head.read("out")) == (0, 1, "ok 2\n")


def test_a_job_starts_after_an_upgrade_has_replaced_the_programs(pool, tmp_path):
    def install():
        for folder in "bin", "libexec":
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
            shutil.copytree(BUILD_DIR / folder, tmp_path / folder, symlinks=True)

    install()
    pool.run(tmp_path / "bin" / "xpool", "start", "-set", "NUM_CPUS=2")
    install()
    assert pool.run("xmpiexec", "-n", 2, "echo", "new").stdout == "new\n" * 2


def test_an_mpi_node_of_a_workflow_is_retried_and_rescued(head, add_host, probe):
    add_host("one", NUM_CPUS=2)
    head.open_gate()
    head.open_gate()
    head.script("solve.sh", f"[ -e mended ] && exec {probe}; exec {probe} abort 1")
    head.write("solve.sub", "universe = parallel\nexecutable = solve.sh\nmachine_count = 2\n"
                            "output = out\nqueue\n")
    head.write("mark.sub", "executable = /bin/true\nqueue\n")
    head.write("flow.dag", "JOB mesh mark.sub\nJOB solve solve.sub\nJOB plot mark.sub\n"
                           "PARENT mesh CHILD solve\nPARENT solve CHILD plot\nRETRY solve 1\n")
    head.run("xdag", "-wait", "flow.dag", status=1)
    head.write("mended", "")
    head.run("xdag", "-wait", "flow.dag")
    nodes = [(ad["DAGNodeName"], ad["ExitCode"]) for ad in head.history() if "DAGNodeName" in ad]
    assert nodes[::-1] == [("mesh", 0), ("solve", 42), ("solve", 42), ("solve", 0), ("plot", 0)]
    assert head.read("out") == "ok 2\n"


def test_hpcc_succeeds_and_netpipe_runs_across_two_hosts(head, add_host):
    needs("hpcc")
    needs("NPopenmpi")
    for name in "one", "two":
        add_host(name)
    head.write("hpccinf.txt", "\n".join(HPCC_INPUT) + "\n")
    assert finish(head, submit(head, shutil.which("hpcc"), 2))["ExitCode"] == 0
    assert {"Success=1", "CommWorldProcs=2"} <= set(head.read("hpccoutf.txt").splitlines())

    ad = finish(head, submit(head, shutil.which("NPopenmpi"), 2, "arguments = -u 4096 -n 20 -p 0"))
    assert ad["ExitCode"] == 0 and sorted(ad["AllRemoteHosts"].split(",")) == ["one", "two"]
    sizes = [int(line.split()[0]) for line in head.read("np.out").splitlines()]
    assert (sizes[0], sizes[-1]) == (1, 4096)


# A matrix of 100 on a grid of 1 by 2. Each line starts with the figures that hpcc reads.
HPCC_INPUT = ["title", "author", "HPL.out", "8", "1", "100", "1", "20", "0", "1", "1", "2", "16.0",
              "1", "2", "1", "4", "1", "2", "1", "1", "1", "1", "1", "1", "2", "64", "0", "0", "1",
              "8", "ignored", "0", "100", "0", "20"]


def test_users_of_a_system_pool_run_over_a_real_network(lab, probe):
    server = lab.host("server").start("-system", NUM_CPUS=0, UID_DOMAIN="lab",
                                      MPI_FIRST_PORT=21000)
    for name in "near", "guest":
        invitation = server.invite(*(["-domain", "guests"] if name == "guest" else []))
        lab.host(name).join(invitation, "-system", NUM_CPUS=2, MPI_FIRST_PORT=21000)
    ann = server.user("ann")
    shutil.copy(probe, ann.work)
    ann.script("run.sh", "id -u > uid.$_CONDOR_PROCNO; exec ./probe")
    ad = finish(ann, submit(ann, "run.sh", 4, "transfer_input_files = probe"))
    assert (ad["ExitCode"], ann.read("out"), ann.read("err")) == (0, "ok 4\n", "")
    uids = {int(ann.read(f"uid.{node}")) for node in range(4)}
    assert len(uids) == 2 and ann.uid in uids and 0 not in uids


def test_hosts_that_cannot_reach_each_other_hold_the_job(lab):
    server = lab.host("server").start(NUM_CPUS=0)
    for name in "one", "two":
        lab.host(name).join(server.invite(), NUM_CPUS=1, NETWORK_INTERFACE=LOOPBACK)
    reason = server.wait_for_status(submit(server, "/bin/true", 2), HELD)[0]["HoldReason"]
    assert "could not reach the job's other hosts" in reason and "NETWORK_INTERFACE" in reason
