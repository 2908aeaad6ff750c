"""What every command does alike: help, version, and wrong usage."""

import pytest

from harness import BUILD_DIR

COMMANDS = sorted(path.name for path in (BUILD_DIR / "bin").glob("x*"))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_an_unknown_option(pool, command):
    assert pool.run(command, "-help").stdout.partition("Examples:\n")[2].split()[0] == command
    assert pool.run(command, "--version").stdout.startswith(f"{command} (xpool ")
    refusal = pool.run(command, "-frobnicate", status=2)
    assert refusal.stderr == f"{command}: there is no option -frobnicate; see {command} -help\n"
    assert refusal.stdout == ""


@pytest.mark.parametrize("words, complaint", [
    ("xpool", "say what to do"),
    ("xpool statsu", "did you mean status?"),
    ("xpool stop now", "one word too many"),
    ("xpool start -peaceful", "-peaceful does not go with start"),
    ("xpool start -set NUM_CPUS", "needs NAME=VALUE"),
    ("xqueue -constriant true", "did you mean -constraint?"),
    ("xqueue -constraint 1+", "-constraint '1+': "),
    ("xqueue -constraint", "needs EXPR"),
    ("xqueue -af -json", "needs EXPR..."),
    ("xqueue -af:z Owner", "not one of"),
    ("xqueue -af (Owner", "-af '(Owner': "),
    ("xqueue -af Owner -json", "cannot go with"),
    ("xqueue -totals -long", "cannot go with"),
    ("xqueue -hold -run", "cannot go with"),
    ("xqueue -limit many", "not a whole number"),
    ("xhistory 1.2.3", "not a job id"),
    ("xhistory 99999999999", "not a job id"),
    ("xrm", "name the jobs"),
    ("xrm 12.0-5", "not a job id"),
    ("xhold -all 12", "-all cannot go with"),
    ("xstatus -daemons -long", "-json alone"),
    ("xwait -v 12", "there is no option -v"),
    ("xqueue -ver", "there is no option -ver"),
    ("xwait", "name a job event log"),
    ("xwait a.log b.log", "not a job id"),
    ("xwait -num 2 12", "-num needs a job event log"),
])
def test_wrong_usage_gets_one_sentence_and_touches_no_pool(pool, words, complaint):
    refusal = pool.run(*words.split(), status=2)
    assert complaint in refusal.stderr and refusal.stderr.count("\n") == 1
    assert not pool.dir.exists()


def test_output_that_cannot_be_written_is_a_failure(pool):
    with open("/dev/full", "w") as full:
        assert "cannot write the output" in pool.run("xqueue", stdout=full, status=1).stderr
