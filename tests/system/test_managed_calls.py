"""The calls of managed mode do what Open MPI's do, and all others are refused by name."""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from harness import BUILD_DIR
from parallel import SOURCES, compile_program, needs

SUITE = SOURCES / "suite"
LIBRARY = BUILD_DIR / "libexec/xpool/xpool-mpi-rank.so"
GUIDE = Path(__file__).parents[2] / "doc/mpi-calls.md"
# Root may run it, and it looks for no fast network.
MPIRUN_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
                   "HWLOC_COMPONENTS": "-gl,-opencl,-pci,-linuxio"}


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    needs("mpicc")
    program = tmp_path_factory.mktemp("mpi") / "suite"
    sources = [path for path in SUITE.glob("*.c") if path.name != "scenes.c"]
    subprocess.run(["mpicc", "-o", program, *sources], check=True)
    return program


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return compile_program("mpicc", "suite/scenes.c", tmp_path_factory.mktemp("mpi"))


def managed(pool, ranks, *command, status=0):
    return pool.run("xmpiexec", "-managed", "-n", ranks, *command, status=status)


def assert_same_as_under_mpirun(pool, ranks, *command):
    """Each line that the program prints starts with its rank."""
    needs("mpirun")
    pool.run("mpirun", "--oversubscribe", "-n", ranks,
             "sh", "-c", 'exec "$@" >real.$OMPI_COMM_WORLD_RANK', "sh", *command,
             env=MPIRUN_SETTINGS)
    lines = defaultdict(list)
    for line in managed(pool, ranks, *command).stdout.splitlines():
        lines[int(line.split()[0])].append(line)
    assert sorted(lines) == list(range(ranks))
    for rank in range(ranks):
        assert lines[rank] == pool.read(f"real.{rank}").splitlines()


def calls_in(path, *options):
    symbols = subprocess.run(["nm", *options, path], check=True, capture_output=True, text=True)
    return set(re.findall(r" P?MPI_(\w+)$", symbols.stdout, re.MULTILINE))


def test_the_guide_lists_the_librarys_calls_and_the_suite_uses_them_all(suite, scenes):
    ours = calls_in(BUILD_DIR / "src/mpirank/libmpirank.a", "--defined-only")
    table = GUIDE.read_text().split("| Family |")[1].split("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(ours)
    assert ours - calls_in(suite, "--undefined-only") == {"Init"}
    assert "Init" in calls_in(scenes, "--undefined-only")


def test_the_library_needs_only_libc_and_does_nothing_in_other_programs():
    headers = subprocess.run(["readelf", "-d", LIBRARY], check=True, capture_output=True, text=True)
    assert re.findall(r"NEEDED.*\[(\w+)", headers.stdout) == ["libc"]
    shell = subprocess.run(["/bin/sh", "-c", "echo fine"], env={"LD_PRELOAD": LIBRARY},
                           check=True, capture_output=True, text=True)
    assert (shell.stdout, shell.stderr) == ("fine\n", "")


def test_the_suite_prints_what_it_does_under_mpirun(pool, suite):
    pool.start(NUM_CPUS=2)
    for ranks in 1, 2, 7:
        assert_same_as_under_mpirun(pool, ranks, suite)


def test_cxx_and_python_print_what_they_do_under_mpirun(pool):
    pytest.importorskip("mpi4py")
    assert_same_as_under_mpirun(pool, 3, compile_program("mpicxx", "suite/bindings.cc", pool.work))
    pool.write("objects.py", """from mpi4py import MPI
world = MPI.COMM_WORLD
rank = world.rank
print(rank, world.bcast({"from": rank}), world.allreduce([rank]),
      world.sendrecv(str(rank), (rank + 1) % world.size))
""")
    assert_same_as_under_mpirun(pool, 2, sys.executable, "objects.py")


def test_a_sum_over_many_ranks_is_taken_in_their_order(pool, scenes):
    expected = 0.0
    for rank in range(200):
        expected += 1 / (rank + 1)
    total, misplaced = managed(pool, 200, scenes, "crowd").stdout.split()
    assert (float.fromhex(total), misplaced) == (expected, "0")


def test_a_restarted_rank_relives_its_polls_and_its_clock(pool, scenes):
    managed(pool, 5, scenes, "relive")
    assert "readings" in pool.read("first-life")
    assert pool.read("second-life") == pool.read("first-life")


def test_a_restarted_rank_that_asks_something_else_ends_the_job(pool, scenes):
    done = managed(pool, 2, scenes, "diverge", status=1)
    assert re.search(r"rank 1 .*called MPI_Iprobe where it had done something else", done.stderr)


def test_errors_end_the_job_with_their_class_and_reason(pool, scenes):
    for scene, status, reason in [
        ("bad-rank", 6, "called MPI_Send with rank 1 in a communicator of 1 (MPI_ERR_RANK"),
        ("early", 16, "called MPI_Barrier before MPI_Init"),
        ("exhaust", 39, "ran out of memory in an MPI call"),
    ]:
        assert reason in managed(pool, 1, scenes, scene, status=status).stderr
    assert managed(pool, 1, scenes, "abandon", status=42).stdout.strip() == "last words"


def test_a_script_that_takes_the_socket_away_is_told_so(pool, scenes):
    done = managed(pool, 1, "sh", "-c", f"exec {scenes} crowd 3</dev/null", status=1)
    assert "descriptor 3" in done.stderr


def test_what_needs_native_mode_is_refused_with_the_reason(pool, scenes):
    def refusal(*command):
        done = managed(pool, 1, *command, status=1)
        assert "native" in done.stderr
        return done

    done = refusal(scenes, "unsupported")
    assert "called MPI_Win_create_dynamic" in done.stderr and done.stdout.strip() == "last words"
    assert "from Fortran" in refusal(compile_program("mpifort", "sum.f90", pool.work)).stderr
    pool.run("cc", "-shared", "-o", "libmpich.so.12", "-x", "c", "/dev/null")
    with_mpich = f'LD_PRELOAD="$LD_PRELOAD ./libmpich.so.12" exec {scenes} crowd'
    assert "is linked with libmpich.so.12" in refusal("sh", "-c", with_mpich).stderr
