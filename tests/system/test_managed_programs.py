"""Debian's MPI programs run unmodified in managed mode."""

import itertools
import random
import re

import pytest

from harness import TIMEOUT
from parallel import needs
from test_managed_calls import MPIRUN_SETTINGS, managed
from test_mpi import HPCC_INPUT


@pytest.fixture
def pool(pool):
    return pool.start(NUM_CPUS=2)


def test_hpcc_finds_its_own_results_right(pool):
    """Whatever its input, it sends over a gigabyte, which is too much to log in a test."""
    needs("hpcc")
    pool.write("hpccinf.txt", "\n".join(HPCC_INPUT) + "\n")
    pool.run("xmpiexec", "-managed", "-n", 2, "-append", "mpi_log_limit = 16", "hpcc",
             timeout=5 * TIMEOUT)
    assert {"Success=1", "CommWorldProcs=2"} <= set(pool.read("hpccoutf.txt").splitlines())


def test_mplrs_finds_each_corner_of_a_cube_once(pool):
    needs("mplrs")
    axes = range(7)
    faces = [[1] + [sign * (axis == other) for other in axes] for axis in axes for sign in (1, -1)]
    pool.write("cube.ine", f"cube\nH-representation\nbegin\n{len(faces)} {len(faces[0])} integer\n"
               + "".join(" ".join(map(str, face)) + "\n" for face in faces) + "end\n")
    output = managed(pool, 6, "mplrs", "cube.ine", "-maxc", 5).stdout
    corners = [tuple(map(int, row.split())) for row in re.findall(r"^ 1 (.*)", output, re.M)]
    assert sorted(corners) == list(itertools.product((-1, 1), repeat=len(axes)))


def three_pairs_of_related_genes():
    chance = random.Random(1)

    def mutate(gene):
        return "".join(chance.choice("ACGT") if chance.random() < 0.15 else base for base in gene)

    ancestor = chance.choices("ACGT", k=120)
    genes = [mutate(parent) for parent in [mutate(ancestor) for _ in range(3)] for _ in range(2)]
    return "6 120\n" + "".join(f"gene{number}  {gene}\n" for number, gene in enumerate(genes))


def test_phyml_draws_the_trees_that_it_does_under_mpirun(pool):
    needs("phyml-mpi")
    needs("mpirun")

    def phyml(name):
        pool.write(name, three_pairs_of_related_genes())
        return f"phyml-mpi -i {name} -b 6 --r_seed 1 -m JC69 -c 1 --quiet --no_memory_check".split()

    pool.run("mpirun", "--oversubscribe", "-n", 3, *phyml("real"), env=MPIRUN_SETTINGS)
    managed(pool, 3, *phyml("managed"))
    assert pool.read("managed_phyml_tree.txt") == pool.read("real_phyml_tree.txt")
    samples = sorted(pool.read("managed_phyml_boot_trees.txt").splitlines())
    assert len(samples) == 6
    assert samples == sorted(pool.read("real_phyml_boot_trees.txt").splitlines())
