"""A machine's owner decides when jobs start, pause and leave, and what the machine's ad says."""

import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from harness import IDLE, RUNNING, SOURCE_DIR, wait_until

EXECUTE, EVICTED, TERMINATED, SUSPENDED, UNSUSPENDED = 1, 4, 5, 10, 11
HOUR = 3600

# It notes where it runs and its two processes, one of which has left its session. For a command
# in the foreground the shell would vfork, and never show as stopped if its child was stopped first.
WAITER = """
setsid sleep 1000 &
echo $$ $! > pids.new && mv pids.new pids
until [ -e gate ]; do sleep 0.05 & wait $!; done
grep '^Machine ' "$_CONDOR_MACHINE_AD"
"""


class Keyboard:
    """A file that stands for a terminal."""

    def __init__(self, pool):
        self.path = pool.write("keyboard", "")
        self.last_used(HOUR)

    def last_used(self, seconds_ago):
        os.utime(self.path, (time.time() - seconds_ago,) * 2)


def submit_waiter(pool, extra=""):
    pool.script("waiter.sh", WAITER)
    cluster = pool.submit(f"executable = waiter.sh\noutput = out\nlog = log\n{extra}\nqueue\n")
    wait_until((pool.work / "pids").exists, "the job to start")
    return cluster, pool.read("pids").split()


def are_stopped(pids):
    return [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"
            for pid in pids]


def wait_for_events(pool, *codes):
    wait_until(lambda: [event.code for event in pool.events("log")][1:] == list(codes),
               f"the events {codes}")


def wait_for_slot(pool, constraint):
    return wait_until(lambda: pool.json("xstatus", "-constraint", constraint), constraint)[0]


def test_a_job_is_suspended_resumed_and_evicted_and_finishes_elsewhere(head, add_host):
    keyboard = Keyboard(head)
    desk = add_host("desk", DESKTOP="true", DESKTOP_MAX_LOAD=1000, KEYBOARD_DEVICES=keyboard.path)
    cluster, pids = submit_waiter(head)
    add_host("server")

    keyboard.last_used(0)
    wait_for_events(head, EXECUTE, SUSPENDED)
    wait_until(lambda: all(are_stopped(pids)), "both processes to stop")
    assert wait_for_slot(head, 'Activity == "Suspended"')["Machine"] == "desk"
    assert head.queue(cluster)[0]["LastSuspensionTime"] > 0

    keyboard.last_used(HOUR)
    wait_for_events(head, EXECUTE, SUSPENDED, UNSUSPENDED)
    assert not any(are_stopped(pids))

    desk.run("xconfig", "-set", "DESKTOP_MAX_SUSPEND_TIME=1")
    keyboard.last_used(0)
    wait_for_events(head, EXECUTE, SUSPENDED, UNSUSPENDED, SUSPENDED, EVICTED, EXECUTE)
    assert "owner wanted it back" in head.events("log")[-2].text
    assert wait_for_slot(head, 'State == "Owner"')["Machine"] == "desk"
    head.open_gate()
    head.wait(cluster)
    ad, = head.history(cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"], ad["TotalSuspensions"]) == (0, 2, 2)
    assert head.read("out") == 'Machine = "server"\n'


def test_a_desktop_takes_jobs_once_its_owner_has_left(pool):
    keyboard = Keyboard(pool)
    keyboard.last_used(0)
    pool.start(DESKTOP="true", DESKTOP_MAX_LOAD=1000, KEYBOARD_DEVICES=keyboard.path)
    cluster = pool.submit("executable = /bin/true\nqueue\n")
    assert "KeyboardIdle" in pool.run("xqueue", "-why", cluster).stdout
    assert pool.queue(cluster)[0]["JobStatus"] == IDLE
    keyboard.last_used(HOUR)
    pool.wait(cluster)


def test_the_example_desktop_sees_its_graphical_session(pool):
    example = SOURCE_DIR / "share/examples/desktop"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # root's script runs as nobody
        os.chmod(folder, 0o755)
        shutil.copy(example / "console-idle.sh", folder)
        pool.script(f"{folder}/loginctl", f"""case $* in
            *IdleHint) cat {folder}/idle ;;
            *IdleSinceHint) echo {int(time.time()) - HOUR}000000 ;; esac""")
        pool.write(f"{folder}/idle", "no")
        pool.env["PATH"] = f"{folder}:{pool.env['PATH']}"
        pool.start(DESKTOP_MAX_LOAD=1000, KEYBOARD_DEVICES="/dev/none")
        with open(pool.dir / "xpool.conf", "a") as settings:
            settings.write((example / "desktop.conf").read_text().replace("= 5s", "= 1s")
                           .replace("/usr/local/share/xpool/examples/desktop", folder))
        pool.run("xpool", "restart")
        wait_for_slot(pool, 'State == "Owner" && KeyboardIdle == 0')
        pool.write(f"{folder}/idle", "yes")
        wait_for_slot(pool, f'State == "Unclaimed" && KeyboardIdle - {HOUR} < 600 && Start')


def test_a_suspended_job_outlives_its_daemons_and_can_be_removed(pool):
    pool.start()
    cluster, pids = submit_waiter(pool)
    pool.run("xconfig", "-set", "SUSPEND=true")
    wait_for_events(pool, EXECUTE, SUSPENDED)
    for name in ("startd", "schedd"):
        os.kill(pool.daemons()[name], signal.SIGKILL)
    pool.run("xconfig", "-unset", "SUSPEND")
    wait_for_events(pool, EXECUTE, SUSPENDED, UNSUSPENDED)
    pool.run("xconfig", "-set", "SUSPEND=true")
    wait_until(lambda: all(are_stopped(pids)), "both processes to stop")
    pool.run("xrm", cluster)
    wait_until(lambda: not any(Path(f"/proc/{pid}").exists() for pid in pids), "both to end")


def test_kill_cuts_the_grace_of_an_evicted_job_short(pool):
    pool.start(KILLING_TIMEOUT=HOUR)
    pool.script("deaf.sh", "trap 'touch asked' TERM\ntouch ready\nwhile :; do sleep 0.05; done")
    cluster = pool.submit("executable = deaf.sh\nqueue\n")
    wait_until((pool.work / "ready").exists, "the job to start")
    pool.run("xconfig", "-set", "START=false", "-set", "PREEMPT=TotalJobRunTime >= 0")
    wait_until((pool.work / "asked").exists, "the job to be asked to end")
    wait_for_slot(pool, 'Activity == "Vacating"')
    assert pool.queue(cluster)[0]["JobStatus"] == RUNNING
    pool.run("xconfig", "-set", 'KILL=Activity == "Vacating"')
    assert pool.wait_for_status(cluster, IDLE)[0]["VacateReasonCode"] == 1011


def test_a_machine_shows_its_clock(pool):
    pool.env["TZ"] = "UTC"
    before = time.time()
    machine, = pool.start().json("xstatus")
    minutes = range(int(before) // 60, int(time.time()) // 60 + 1)
    thursday = 4  # the first day of 1970
    assert (machine["ClockDay"], machine["ClockMin"]) in [
        ((minute // 1440 + thursday) % 7, minute % 1440) for minute in minutes]


def test_a_script_gives_a_machine_attributes_that_jobs_match(pool):
    pool.start(STARTD_CRON_JOBLIST="probe", STARTD_CRON_PROBE_EXECUTABLE="/usr/bin/printf",
               STARTD_CRON_PROBE_ARGS=r"'Version = 7\r\nno attribute\n\nName = \"a b\"'",
               STARTD_CRON_PROBE_PREFIX="Solver", STARTD_CRON_PROBE_PERIOD="1h")
    pool.wait(pool.submit("executable = /bin/true\nrequirements = SolverVersion == 7\nqueue\n"))
    assert pool.json("xstatus")[0]["SolverName"] == "a b"
    assert pool.logs()["startd.log"].count("'no attribute' is not of the form") == 1


def test_a_script_runs_again_each_period_and_never_as_root(pool):
    pool.start(STARTD_CRON_JOBLIST="probe", STARTD_CRON_PROBE_EXECUTABLE="/bin/sh",
               STARTD_CRON_PROBE_ARGS="-c 'echo Pid = $$; echo Uid = `id -u`'",
               STARTD_CRON_PROBE_PERIOD=1)
    first = wait_for_slot(pool, "Pid > 0")
    assert first["Uid"] != 0
    wait_for_slot(pool, f"Pid != {first['Pid']}")


def test_a_script_that_falls_silent_takes_its_attributes_back(pool):
    pool.start(STARTD_CRON_JOBLIST="probe", STARTD_CRON_PROBE_EXECUTABLE="/bin/sh",
               STARTD_CRON_PROBE_ARGS="-c '[ $((`date +%s` / 2 % 2)) = 0 ] || echo Odd = true'",
               STARTD_CRON_PROBE_PERIOD=1)
    wait_for_slot(pool, "Odd")
    wait_for_slot(pool, "isUndefined(Odd)")


def test_a_jobs_own_terminal_is_not_the_owners(pool):
    link = pool.work / "terminal"
    pool.start(KEYBOARD_DEVICES=link, UPDATE_INTERVAL=1)
    pool.write("typist", f"""#!{sys.executable}
import os, pty, time
if pty.fork()[0] == 0:
    os.symlink(os.ttyname(0), "terminal")
time.sleep(1000)
""", mode=0o755)
    pool.submit("executable = typist\nqueue\n")
    wait_until(link.exists, "the terminal")
    pool.run("xconfig", "-set", "SITE=sampled")
    idle_s = wait_for_slot(pool, 'Site == "sampled"')["KeyboardIdle"]
    assert idle_s > time.time() - link.stat().st_atime + 10


def test_a_script_that_is_broken_or_endless_costs_a_line_in_the_log(pool):
    pool.start(STARTD_CRON_JOBLIST="absent, endless, timeless",
               STARTD_CRON_ABSENT_EXECUTABLE="/no/such/program", STARTD_CRON_ABSENT_MODE="oneshot",
               STARTD_CRON_ENDLESS_EXECUTABLE="/usr/bin/yes", STARTD_CRON_ENDLESS_ARGS="Y = 1",
               STARTD_CRON_ENDLESS_PERIOD="1h",
               STARTD_CRON_TIMELESS_EXECUTABLE="/bin/true", STARTD_CRON_TIMELESS_PERIOD="often")
    for complaint in ("/no/such/program", "prints too much", "not 'often'"):
        wait_until(lambda: complaint in pool.logs()["startd.log"], complaint)
    pool.wait(pool.submit("executable = /bin/true\nrequirements = isUndefined(Y)\nqueue\n"))


def test_static_slots_take_one_job_each(pool):
    pool.start(NUM_CPUS=4, MEMORY=4000, NUM_SLOTS=2, MACHINE_NAME="here")
    slots = [(ad["Name"], ad["Cpus"], ad["Memory"]) for ad in pool.json("xstatus")]
    assert slots == [("slot1@here", 2, 2000), ("slot2@here", 2, 2000)]
    cluster = pool.submit_gated(3)
    running = pool.wait_for_status(cluster, RUNNING, 2)
    assert sorted(ad["RemoteHost"] for ad in running) == ["slot1@here", "slot2@here"]
    pool.write("wide.sub", "executable = /bin/true\nrequest_cpus = 3\nqueue\n")
    assert "no machine" in pool.run("xsubmit", "wide.sub").stderr
    pool.open_gate()
    pool.wait(cluster)
