"""What a job finds around it: its environment, its machine's values, its universe and its mail."""

import tempfile
from pathlib import Path

import pytest

from harness import HELD, IDLE, RUNNING, USER, wait_until


def environment_of(pool, lines, **options):
    pool.write("env.sub", f"executable = /usr/bin/env\noutput = env\n{lines}\nqueue\n")
    pool.run("xsubmit", "-wait", "env.sub", **options)
    return dict(line.partition("=")[::2] for line in pool.read("env").splitlines())


def test_thread_counts_follow_the_request_unless_the_job_sets_them(pool):
    pool.start(NUM_CPUS=4)
    found = environment_of(pool, "request_cpus = 3\nenvironment = MKL_NUM_THREADS=1")
    assert (found["OMP_NUM_THREADS"], found["MKL_NUM_THREADS"]) == ("3", "1")


def test_the_scratch_folder_is_for_temporary_files_if_sockets_fit_there(make_pool):
    assert "TMPDIR" not in environment_of(make_pool("long" * 20), "")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        pool = make_pool(Path(short) / "pool")
        found = environment_of(pool, "")
        pool.stop()
    assert found["TMPDIR"] == found["_CONDOR_SCRATCH_DIR"]


def test_getenv_cannot_hand_down_another_jobs_scratch_folder(pool):
    found = environment_of(pool, "getenv = true", env={"_CONDOR_SCRATCH_DIR": "/elsewhere"})
    assert found["_CONDOR_SCRATCH_DIR"].startswith(str(pool.dir))


def test_a_job_can_read_its_own_ad_and_its_slots(pool):
    pool.script("ads.sh", 'cp "$_CONDOR_JOB_AD" job.ad; cp "$_CONDOR_MACHINE_AD" slot.ad')
    pool.wait(pool.submit("executable = ads.sh\n+Colour = \"red\"\nrequest_memory = 77\nqueue\n"))
    assert pool.run("xclassad", "eval", "-my", "job.ad", "-target", "slot.ad",
                    "strcat(ClusterId, Colour, TARGET.Memory)").stdout.strip('"\n') == "1red77"


def test_each_run_has_an_empty_scratch_folder_that_goes_with_it(pool):
    pool.script("litter.sh", 'cd "$_CONDOR_SCRATCH_DIR" && echo "$PWD" $(ls) && mkdir -p a/b && '
                'ln -s "$OLDPWD" a/link && chmod 0 a/b a')
    pool.wait(pool.submit("executable = litter.sh\noutput = out.$(Process)\nqueue 5\n"))
    folders = {Path(pool.read(f"out.{proc}").strip()) for proc in range(5)}
    assert len(folders) == 5 and {folder.parent for folder in folders} == {pool.dir / "execute"}
    assert list((pool.dir / "execute").iterdir()) == []


def test_short_jobs_see_only_their_own_ad_and_nothing_that_another_left(pool):
    pool.start(NUM_CPUS=1)
    pool.script("look.sh", 'cd "$_CONDOR_SCRATCH_DIR"; echo "$PWD" * .??*; grep ^ProcId .job.ad\n'
                '[ $(($1 % 5)) != 4 ] || : >left')
    pool.wait(pool.submit("executable = look.sh\narguments = $(Process)\n"
                          "output = out.$(Process)\nqueue 30\n"))
    seen = [pool.read(f"out.{proc}").split(" ", 1) for proc in range(30)]
    assert len({folder for folder, _ in seen}) == 30
    assert [rest for _, rest in seen] == [
        f"* .job.ad .machine.ad\nProcId = {proc}\n" for proc in range(30)]
    wait_until(lambda: not list((pool.dir / "execute").iterdir()), "the folders to be deleted")


def test_scratch_folders_from_before_a_crash_are_deleted(pool):
    (pool.dir / "execute/job_old/deep").mkdir(parents=True)
    pool.start()
    assert list((pool.dir / "execute").iterdir()) == []


def test_match_macros_are_filled_in_from_the_slot(pool):
    pool.start(MACHINE_NAME="node7")
    pool.wait(pool.submit("executable = /bin/echo\nrequest_memory = 50\noutput = out.$$(Machine)\n"
                          'arguments = "$$(Memory) $$(Gpu:none) $$([RequestMemory * 2]) $$(a b)"\n'
                          "queue\n"))
    assert pool.read("out.node7") == "50 none 100 $$(a b)\n"


def test_a_match_macro_without_a_value_holds_the_job(pool):
    cluster = pool.submit("executable = /bin/echo\narguments = $$(Missing)\nqueue\n")
    assert "$$(Missing)" in pool.wait_for_status(cluster, HELD)[0]["HoldReason"]


@pytest.mark.parametrize("universe", ["local", "scheduler"])
def test_jobs_on_the_submit_host_need_no_slot_and_keep_to_their_cap(pool, universe):
    cap = f"Total{universe.title()}JobsRunning < 2"
    pool.start(NUM_CPUS=0, START="false", **{f"START_{universe.upper()}_UNIVERSE": cap})
    pool.script("gated.sh", "until [ -e gate ]; do sleep 0.05; done")
    pool.write("job.sub", f"universe = {universe}\nexecutable = gated.sh\nqueue 5\n")
    assert "warning" not in pool.run("xsubmit", "job.sub").stderr
    pool.wait_for_status(1, RUNNING, 2)
    pool.run("xpool", "restart")
    pool.run("xrm", "1.0")
    pool.wait_for_status("1.2", RUNNING)
    assert [job["JobStatus"] for job in pool.queue(1)][-4:] == [RUNNING, RUNNING, IDLE, IDLE]
    assert len(pool.json("xstatus")) == 1
    pool.open_gate()
    pool.wait(1)
    assert {job["NumJobStarts"] for job in pool.history()} == {1}


@pytest.fixture
def mails(pool):
    """The subject and addresses of each mail, once the pool has sent all that it will."""
    pool.write("subjects", "")
    mailer = pool.script("mail.sh", f'cd "{pool.work}"; cat >> bodies; echo "$*" >> subjects')
    pool.start(MAIL=mailer, NUM_CPUS=1)
    return lambda: pool.stop() or pool.read("subjects").splitlines()


@pytest.mark.parametrize("when, jobs", [
    ("Never", []), ("Complete", ["1.0", "1.1"]), ("Error", ["1.1"])])
def test_notification_chooses_the_mails(pool, mails, when, jobs):
    pool.wait(pool.submit(f"executable = /bin/sh\narguments = \"-c 'exit $(Process)'\"\n"
                          f"notification = {when}\nqueue 2\n"))
    assert mails() == [f"-s [xpool] Job {job} has ended {USER}" for job in jobs]


def test_a_mail_says_what_happened_and_keeps_users_text_as_text(pool, mails):
    pool.submit("executable = /bin/true\nnotification = Error\nnotify_user = a@example.org, b\n"
                'on_exit_hold = true\non_exit_hold_reason = "~!touch oops"\n'
                "email_attributes = Colour\n+Colour = \"red\"\nqueue\n")
    pool.wait_for_status(1, HELD)
    assert mails() == ["-s [xpool] Job 1.0 is held a@example.org b"]
    assert "\t~!touch oops\n" in pool.read("bodies") and 'Colour = "red"' in pool.read("bodies")


def test_an_address_cannot_be_an_option(pool, mails):
    pool.write("job.sub", "executable = /bin/true\nnotification = Always\nnotify_user = -x\nqueue")
    assert "'-x' is not a mail address" in pool.run("xsubmit", "-wait", "job.sub").stderr
    assert mails() == []


def test_a_mail_waits_for_its_command(pool):
    pool.start(MAIL=pool.work / "mail.sh")
    pool.write("job.sub", "executable = /bin/true\nnotification = Complete\nqueue")
    assert "no mail can be sent" in pool.run("xsubmit", "-wait", "job.sub").stderr
    pool.script("new.sh", f'touch "{pool.work}/sent"').rename(pool.work / "mail.sh")
    wait_until((pool.work / "sent").exists)
