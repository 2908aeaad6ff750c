"""xconfig, and the manual page that is made from the same table."""

import pytest

from harness import BUILD_DIR


def test_showing_needs_no_pool_and_makes_none(pool):
    assert pool.run("xconfig", "site", "START").stdout == "local\ntrue\n"
    assert pool.run("xconfig", "-dump", "_lease").stdout == "JOB_DEFAULT_LEASE_DURATION = 2400\n"
    assert not pool.dir.exists()


def test_a_misspelt_name_gets_a_suggestion(pool):
    for words in (["NUM_CPU"], ["-set", "NUM_CPU=2"], ["-unset", "NUM_CPU"]):
        done = pool.run("xconfig", *words, status=1)
        assert (done.stdout, "did you mean NUM_CPUS?" in done.stderr) == ("", True)


def test_only_what_is_written_like_a_setting_is_refused(pool):
    refusal = pool.run("xconfig", "-set", "NUMBER_OF_CPUS=1", status=1)
    assert "did you mean NUM_CPUS?" in refusal.stderr
    for name in "Rack", "HAS_MATLAB":
        warning, = pool.run("xconfig", "-set", f"{name}=7").stderr.splitlines()
        assert f"warning: {name} is not a setting" in warning
    assert pool.run("xconfig", "-set", "SITE=north").stderr == ""
    assert pool.run("xconfig", "-set", "STARTD_ATTRS=Rack HAS_MATLAB").stderr == ""
    assert pool.start().run("xstatus", "-af", "Rack", "HAS_MATLAB").stdout == "7 7\n"


def test_check_reports_every_mistake_once(pool):
    pool.write("new.conf", "NUM_CPUS = two\nno sign\nSTART = (\nSITE = $INT(x)\n"
                           "STARTD_ATTRS = Gone Room\nRoom = a b\nMEMROY = 1\n")
    lines = pool.run("xconfig", "-check", "new.conf", status=1).stderr.splitlines()
    assert sorted(int(line.split(":")[2]) for line in lines) == [1, 2, 3, 4, 5, 6, 7]
    pool.write("loop.conf", "include : loop.conf\n" * 3)
    assert "include itself" in pool.run("xconfig", "-check", "loop.conf", status=1).stderr


def test_verbose_gives_origin_default_and_meaning(pool):
    pool.run("xconfig", "-set", "MEMORY = 2 * 512")
    assert pool.run("xconfig", "-v", "memory").stdout.splitlines() == [
        "MEMORY = 1024",
        f"  # origin: {pool.dir}/xpool.conf:1",
        "  # written: 2 * 512",
        "  # default: $(DETECTED_MEMORY)",
        "  # meaning: The memory that this host offers to jobs, in MiB.",
    ]
    assert pool.processes() == {}


def test_a_running_pool_takes_changes_at_once(pool):
    pool.start(SITE="north")
    pool.run("xconfig", "-set", "NUM_CPUS=7", "-unset", "SITE",
             "-set", 'Room="attic"', "-set", "STARTD_ATTRS=Room")
    assert pool.run("xstatus", "-af", "Cpus", "Site", "Room").stdout == "7 local attic\n"


def test_a_refused_change_stores_none(pool):
    done = pool.run("xconfig", "-set", "SITE=north", "-set", "START=(", status=1)
    assert "START is not an expression" in done.stderr
    assert pool.run("xconfig", "SITE").stdout == "local\n"


def test_changes_at_the_same_time_are_all_kept(pool):
    children = [pool.spawn("xconfig", "-set", f"Tidbit{number}=1") for number in range(10)]
    assert [child.wait() for child in children] == [0] * 10
    assert len(pool.run("xconfig", "-dump", "Tidbit").stdout.splitlines()) == 10


@pytest.mark.parametrize("text, status, message", [
    ("\ufeffNUM_CPUS = 2\r\n", 0, ""),
    ("\nNUM_CPUS = two\n", 1, "xconfig: new.conf:2: NUM_CPUS must be a whole number"),
    ("MEMROY = 2\n", 1, "xconfig: new.conf:1: MEMROY is not a setting (did you mean MEMORY?)"),
])
def test_check_names_the_line_and_the_cause(pool, text, status, message):
    pool.write("new.conf", text)
    stderr = pool.run("xconfig", "-check", "new.conf", status=status).stderr
    assert stderr.startswith(message) and bool(stderr) == bool(message)


@pytest.mark.parametrize("words", [
    [], ["-set", "SITE"], ["-unset", "SITE=x"], ["SITE", "-check", "f"],
])
def test_wrong_usage_exits_with_2(pool, words):
    assert "xconfig -help" in pool.run("xconfig", *words, status=2).stderr


def test_the_manual_has_every_setting(pool):
    manual = (BUILD_DIR / "doc/xpool.conf.5").read_text()
    names = [line.split()[0] for line in pool.run("xconfig", "-dump").stdout.splitlines()]
    assert "NUM_CPUS" in names
    assert [name for name in names if f'.BI "{name} = "' not in manual] == []
