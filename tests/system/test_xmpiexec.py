"""xmpiexec as its user sees it. Most ranks here are shell scripts, which start quickly."""

import json
import os
import pty
import select
import signal
import subprocess

import pytest

from harness import IDLE, REMOVED, TIMEOUT, is_alive, wait_until
from terminal import Terminal

STAY_IDLE = ("-requirements", "time() < 0")
AWAIT = "until [ -e gate ]; do sleep 0.05; done"
GATED = f"echo $$; {AWAIT}; exit 0"
NOT_MPI = "xpool: no rank called MPI_Init, so they ran as separate processes\n"


@pytest.fixture
def pair(pool):
    return pool.start(NUM_CPUS=2)


def ranks_of(script, *options, ranks=2):
    """The command that runs a script in each rank, which finds its number in $r."""
    return ["xmpiexec", "-n", ranks, *options, "sh", "-c", f"r=$PMIX_RANK; {script}"]


def spawn_gated(pool, before="", *options):
    """Return xmpiexec once both of its ranks run, and their pids."""
    process = pool.spawn(*ranks_of(before + GATED, *options))
    return process, [int(process.stdout.readline()) for _ in range(2)]


def ending(process):
    out, err = process.communicate(timeout=TIMEOUT)
    return process.returncode, out, err


# Before the job runs

@pytest.mark.parametrize("words, complaint", [
    ("true", "say how many ranks"),
    ("true -n 2", "say how many ranks"),
    ("-n 2", "name the program"),
    ("-n 0 true", "not a whole number from 1 to 1000000"),
    ("-n 2 -slots 3 true", "leaves some without a rank"),
    ("-n 2 -sites two true", "-sites takes one or many"),
    ("-n 2 -json true", "only with -dry-run"),
    ("-n 1 true : -np 2 false", "all ranks run one program"),
    ("-tree twelve", "not a job's id"),
    ("-tree 1 -n 2 true", "takes nothing else"),
])
def test_wrong_usage(pool, words, complaint):
    assert complaint in pool.run("xmpiexec", *words.split(), status=2).stderr


@pytest.mark.parametrize("words, complaint", [
    ("solver", "there is no program solver on the PATH"),
    ("./solver", "cannot run ./solver: No such file"),
    ("here.sh", "write ./here.sh"),
    ("./data", "cannot run ./data: Permission denied"),
    ("-memory 4XB true", "request_memory must be a size"),
    ("-input-files data,gone true", "cannot read gone"),
    ("-append output=o true", "redirect them"),
    ("-append arguments=a true", "the arguments follow the program"),
    ("-append executable=here.sh true", "the program is given already"),
    ("-append queue true", "not of the form NAME=VALUE"),
])
def test_a_mistake_starts_no_pool(pool, words, complaint):
    pool.script("here.sh", "")
    pool.write("data", "")
    assert complaint in pool.run("xmpiexec", "-n", 2, *words.split(), status=1).stderr
    assert not pool.processes()


@pytest.mark.parametrize("words, expected", [
    ("-np 4 ./solver -n 3 -tag",
     {"MpiRanks": 4, "MinHosts": 4, "RequestCpus": 1, "Arguments": "-n 3 -tag",
      "MpiTagOutput": None, "TransferExecutable": None}),
    ("-n 7 -slots 2 ./solver", {"MpiRanks": 7, "MinHosts": 2, "RequestCpus": 4}),
    ("-n 7 -cpus 1 -slots 2 -memory 2GB ./solver", {"RequestCpus": 1, "RequestMemory": 2048}),
    ("-n 1 -sites MANY -tag -retries 3 -rank 5 -input-files a -input-files b,c true",
     {"MpiSites": "many", "MpiTagOutput": True, "JobMaxRetries": 3, "Rank": 5,
      "TransferInput": "a,b,c", "TransferExecutable": False}),
    ("-n 1 -append priority=3 -append +Team=$(Cluster) -- true", {"JobPrio": 3, "Team": 1}),
])
def test_options_shape_the_job(pool, words, expected):
    pool.script("solver", "")
    done = pool.run("xmpiexec", "-dry-run", "-json", *words.split())
    ad, = json.loads(done.stdout)
    assert {name: ad.get(name) for name in expected} == expected
    assert (ad["JobUniverse"], ad["Iwd"], done.stderr) == (11, str(pool.work), "")
    assert not pool.processes()


@pytest.mark.parametrize("words, reason", [
    ("-n 3 -slots 3", "needs 3 slots, but the pool can form only 2"),
    ("-n 2 -slots 2 -requirements TARGET.Cpus>1", "the pool can form only 1"),
    ("-n 8 -slots 2", "unless -cpus gives it fewer"),
    ("-n 2 -memory 100TB", "no machine in the pool can run the job"),
    ("-n 2 -requirements HasTimeMachine", "HasTimeMachine"),
])
def test_a_job_that_could_never_start_says_why(pool, words, reason):
    pool.start(NUM_CPUS=2)
    assert reason in pool.run("xmpiexec", *words.split(), "true", status=1).stderr
    assert pool.queue() == []


def test_slots_are_counted_in_one_site_unless_the_job_may_span_them(head, add_host):
    add_host("north", SITE="north")
    add_host("south", SITE="south")
    assert "add -sites many" in head.run("xmpiexec", "-n", 2, "-slots", 2, "true", status=1).stderr
    for sites, slots in ("one", 1), ("many", 2):
        done = head.run("xmpiexec", "-n", 5, "-sites", sites, "-append", "hold=true", "true",
                        status=1)
        assert f"room for only {slots} slot" in done.stderr
        assert head.history("-limit", 1)[0]["MinHosts"] == slots


def test_a_job_that_waits_says_so_and_another_may_remove_it(pool):
    pool.start(NUM_CPUS=2)
    process = pool.spawn("xmpiexec", "-n", 2, *STAY_IDLE, "true")
    assert "job 1.0 is waiting: " in process.stderr.readline()
    assert "it has not started" in pool.run("xmpiexec", "-tree", 1, status=1).stderr
    pool.run("xrm", 1)
    status, _, err = ending(process)
    assert status == 1 and "job 1.0 was removed" in err
    assert "it has ended" in pool.run("xmpiexec", "-tree", 1, status=1).stderr
    assert "there is no job 2.0" in pool.run("xmpiexec", "-tree", 2, status=1).stderr


def test_a_second_interrupt_does_not_wait_for_the_pool(pool):
    schedd = pool.start(NUM_CPUS=2).daemons()["schedd"]
    process = pool.spawn("xmpiexec", "-n", 2, *STAY_IDLE, "true")
    pool.wait_for_status(1, IDLE)
    os.kill(schedd, signal.SIGSTOP)
    try:
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGTERM)
        assert ending(process)[0] in (128 + signal.SIGHUP, 128 + signal.SIGTERM)
    finally:
        os.kill(schedd, signal.SIGCONT)


# What the ranks get

def test_arguments_and_variables_stay_text(pair):
    words = ["", "two words", "-n", "'\"\\", "$(Cluster)", "$$(Memory)", "$$([1+1])", "$ENV(HOME)",
             "#pArAlLeLnOdE#", "a\nb", "\tü\udcff; ", "\\"]
    variables = {f"V{number}": word for number, word in enumerate(words)}
    values = " ".join(f'"${name}"' for name in variables)
    pair.script("odd $(name) #1/show", f'printf "%s\\0" "$@" {values} "$(pwd -P)" >seen')
    folder = pair.work / "odd $(name) #1"
    done = pair.run("xmpiexec", "-n", 1, "./show", *words, env=variables, cwd=folder)
    seen = os.fsdecode((folder / "seen").read_bytes()).split("\0")
    assert (seen, done.stderr) == ([*words, *words, str(folder), ""], "")


def test_ranks_share_the_slots_that_the_pool_can_form(pair):
    done = pair.run(*ranks_of("echo $r", ranks=5))
    assert sorted(done.stdout.split()) == list("01234")
    assert done.stderr.endswith("only 2 slots, so the 5 ranks share processors\n" + NOT_MPI)


def test_a_host_without_our_files_gets_the_program_and_the_inputs(head, add_host):
    add_host("far", FILESYSTEM_DOMAIN="far", NUM_CPUS=2)
    head.script("copy.sh", f'[ "$PWD" != "{head.work}" ] && cp data copy.$PMIX_RANK')
    head.write("data", "sent")
    head.run("xmpiexec", "-n", 2, "-input-files", "data", "./copy.sh")
    assert head.read("copy.0") == head.read("copy.1") == "sent"
    assert head.run("xmpiexec", "-n", 2, "echo", "installed").stdout == "installed\n" * 2


def test_only_rank_0_reads_stdin(pair):
    done = pair.run(*ranks_of("echo $r $(wc -c)"), input="x" * 300_000)
    assert sorted(done.stdout.splitlines()) == ["0 300000", "1 0"]


def test_another_attempt_reads_a_file_anew(pair):
    pair.write("data", "all of it\n")
    script = "cat; [ -e tried ] || { touch tried; exit 5; }"
    done = pair.run("sh", "-c", '"$@" <data', "sh", *ranks_of(script, "-retries", 1, ranks=1))
    assert done.stdout == "all of it\n" * 2
    assert pair.history()[0]["NumJobStarts"] == 2


def test_another_attempt_gets_what_the_first_took_from_a_pipe(pair):
    script = "[ -e tried ] && exec cksum; head -c 300000 >tried; exit 5"
    done = pair.run("sh", "-c", 'seq 500000 | "$@"', "sh",
                    *ranks_of(script, "-retries", 1, ranks=1))
    assert done.stdout == pair.run("sh", "-c", "seq 500000 | cksum").stdout
    assert done.stderr.endswith("the job starts over\n")


def test_a_job_that_took_too_much_from_a_pipe_does_not_start_over(pair):
    done = pair.run("sh", "-c", 'head -c 20M /dev/zero | "$@"', "sh",
                    *ranks_of("wc -c; exit 5", "-retries", 1, ranks=1), status=1)
    assert done.stdout.startswith(f"{20 << 20}\n") and "give it a file as stdin" in done.stderr


def test_a_colon_is_an_argument_and_not_a_second_program(pair):
    done = pair.run("xmpiexec", "-n", 1, "echo", ":", "-n")
    assert done.stdout == ": -n\n" and "all ranks run one program" in done.stderr


def test_a_terminal_is_read_only_from_the_foreground(pair):
    keys, device = pty.openpty()
    pair.script("rank.sh", "touch began; cat >typed")
    pair.write("session.sh", """
        xmpiexec -n 1 ./rank.sh &
        until [ -e began ]; do sleep 0.05; done
        touch ready
        until [ -e gate ]; do sleep 0.05; done
        read line; echo "$line" >shell
        fg""")
    with open(keys, "wb", buffering=0) as keyboard, open(device) as terminal:
        shell = pair.spawn("setsid", "--ctty", "--wait", "bash", "-m", "session.sh",
                           stdin=terminal, stderr=terminal)
        wait_until((pair.work / "ready").exists, "the job to run in the background")
        keyboard.write(b"for the shell\n")
        assert select.select([terminal], [], [], TIMEOUT)[0]
        pair.run("xmpiexec", "-tree", 1)
        pair.open_gate()
        keyboard.write(b"for the job\n\x04")
        assert shell.wait(TIMEOUT) == 0
    assert (pair.read("shell"), pair.read("typed")) == ("for the shell\n", "for the job\n")


# What they give

def test_output_comes_in_whole_tagged_lines(pair):
    script = ("printf $r-; touch $r; until [ -e 0 -a -e 1 ]; do sleep 0.02; done; "
              "echo end; echo bad >&2")
    done = pair.run(*ranks_of(script, "-tag"))
    assert sorted(done.stdout.splitlines()) == ["[0] 0-end", "[1] 1-end"]
    assert sorted(done.stderr.splitlines(True)) == ["[0] bad\n", "[1] bad\n", NOT_MPI]


def test_a_terminal_shows_a_prompt_before_its_line_ends(pair):
    screen = Terminal(pair, *ranks_of(f"printf 'Steps? '; {AWAIT}; echo", ranks=1))
    screen.expect("Steps? ")
    pair.open_gate()
    assert screen.finish() == "Steps? \r\n"


def test_a_filter_that_outlasts_its_rank_is_heard_but_a_daemon_is_not_awaited(pair):
    script = "sleep 600 & { while [ -e /proc/$$ ]; do :; done; sleep 0.1; echo last; } &"
    done = pair.run(*ranks_of(script, ranks=1))
    assert done.stdout == "last\n" and "rank 0 left behind was killed" in done.stderr


def test_a_filter_is_awaited_while_it_computes(pair):
    script = "{ timeout 3 sh -c 'while :; do :; done'; echo sorted; } &"
    done = pair.run(*ranks_of(script, ranks=1))
    assert (done.stdout, done.stderr) == ("sorted\n", "")


@pytest.mark.parametrize("failure, status", [("exit 7", 7), ("kill -SEGV $$", 139)])
def test_the_status_is_that_of_the_first_failure(pair, failure, status):
    done = pair.run(*ranks_of(f"ulimit -c 0; [ $r = 0 ] && exec sleep 1000; {failure}"),
                    status=status)
    reason = pair.history()[0]["ExitReason"]
    assert "rank 1" in reason and done.stderr == f"xpool: {reason}\n"
    report = pair.run("xhistory", "-failures").stdout
    assert f"In 1.0, {reason}\n  Its stderr was that of xmpiexec" in report


def test_xsubmit_names_the_rank_that_failed(pair):
    pair.write("job.sub", "universe = parallel\nmpi_ranks = 2\nerror = err.$(Node)\n"
                          "shell = exit $PMIX_RANK\nqueue\n")
    said = pair.run("xsubmit", "-wait", "job.sub", status=1).stderr
    assert f"exited with 1: {pair.history()[0]['ExitReason']}; its stderr is err.0" in said


def test_a_reader_that_goes_away_ends_the_job(pair):
    process = pair.spawn("xmpiexec", "-n", 2, "yes", stderr=subprocess.DEVNULL)
    assert process.stdout.readline() == "y\n"
    process.stdout.close()
    assert process.wait(TIMEOUT) == 128 + signal.SIGPIPE
    assert pair.queue() == []


def test_a_job_that_cannot_start_is_reported_and_removed(pair):
    pair.write("broken", "#!/no/such/interpreter\n", mode=0o755)
    said = pair.run("xmpiexec", "-n", 2, "./broken", status=1).stderr
    assert "job 1.0 was held: " in said and "broken" in said
    assert pair.queue() == []


# While they run

def test_a_failure_is_heard_while_many_ranks_are_still_to_start(pair):
    done = pair.run(*ranks_of("[ $r = 0 ] && exit 7; echo", ranks=4000), status=7)
    assert done.stdout.count("\n") < 3999


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_removes_the_job(pair, number):
    process, pids = spawn_gated(pair)
    process.send_signal(number)
    assert process.wait(TIMEOUT) == 128 + number
    assert not any(map(is_alive, pids))
    assert [ad["JobStatus"] for ad in pair.history()] == [REMOVED]


def test_user_signals_reach_every_rank(pair):
    process, _ = spawn_gated(pair, "trap 'echo USR1' USR1; trap 'echo USR2' USR2; ")
    for name in "USR1", "USR2":
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert [process.stdout.readline() for _ in range(2)] == [f"{name}\n"] * 2
    pair.open_gate()
    assert ending(process)[0] == 0


def test_the_tree_is_shown_and_the_job_outlives_the_schedd(pair):
    process, _ = spawn_gated(pair)
    tree = wait_until(lambda: pair.run("xmpiexec", "-tree", 1, status=None).stdout)
    assert tree.splitlines() == pair.queue()[0]["MpiTree"].splitlines()
    assert pair.machines()[0] in tree
    os.kill(pair.daemons()["schedd"], signal.SIGKILL)
    pair.open_gate()
    assert ending(process) == (0, "", NOT_MPI)
    assert pair.history()[0]["NumJobStarts"] == 1


def test_the_job_does_not_outlive_xmpiexec(pair):
    process, pids = spawn_gated(pair)
    process.kill()
    pair.wait(1)
    assert not any(map(is_alive, pids))
