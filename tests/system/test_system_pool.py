"""A pool that root starts for all of a host's users."""

import os
from pathlib import Path

import pytest

from harness import HELD, IDLE, RUNNING, table, wait_until
from lab import USERS

WHO = 'shell = id -u; id -G\noutput = who.$(Process)\n'
SECRET = """executable = gated.sh
arguments = s3cret
environment = KEY=s3cret
batch_name = s3cret
output = s3cret.out
+Mine = "s3cret"
request_memory = size("s3cret")
queue
"""


@pytest.fixture
def server(lab):
    settings = {"NUM_CPUS": 4, "UID_DOMAIN": "lab", "ADMINISTRATORS": "@staff"}
    return lab.host("server").start("-system", **settings)


def uid_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("Uid:")[1].split()[0])


def test_only_the_supervisor_and_the_launcher_are_root(server):
    ann = server.user("ann")
    ann.wait(ann.submit(f"{WHO}log = job.log\nqueue\n"))
    server.invite()
    xpool = int(server.run("id", "-u", "xpool").stdout)
    assert {name: uid_of(pid) for name, pid in server.daemons().items()} == {
        "supervisor": 0, "launcher": 0, "matchmaker": xpool, "schedd": xpool, "startd": xpool,
        "relay": xpool, "agent": ann.uid}
    assert ann.read("who.0") == f"{ann.uid}\n{ann.uid}\n"
    assert {(ann.work / name).stat().st_uid for name in ("who.0", "job.log")} == {ann.uid}
    assert ann.history()[0]["User"] == "ann@lab"


def test_it_is_the_default_pool_and_only_root_starts_it(lab):
    host = lab.host("server")
    ann = host.user("ann")
    del host.env["XPOOL_DIR"], ann.env["XPOOL_DIR"]
    host.dir = Path("/var/lib/xpool")
    assert "only root can" in ann.run("xpool", "start", "-system", status=1).stderr
    started = host.run("sh", "-c", "umask 077; xpool start -system -set NUM_CPUS=1")
    assert (started.stdout, started.stderr) == ("The pool in /var/lib/xpool has started.\n", "")
    try:
        ann.wait(ann.submit(f"{WHO}queue\n"))
    finally:
        host.stop()
    for command in "xqueue", "xsubmit job.sub", "xpool start":
        assert "'xpool start', as root," in ann.run(*command.split(), status=1).stderr


def test_it_refuses_a_directory_that_others_can_change(lab):
    host = lab.host("server")
    host.env["XPOOL_DIR"] = str(host.user("ann").work / "pool")
    refused = host.run("xpool", "start", "-system", status=1)
    assert f"others than root can change {host.root}/ann" in refused.stderr


def test_root_has_no_jobs_and_its_environment_reaches_nobody(lab):
    host = lab.host("server")
    host.run("xpool", "start", "-system", env={"ROOTS_SECRET": "s3cret"})
    host.write("job.sub", f"{WHO}queue\n")
    assert "runs no jobs for root" in host.run("xsubmit", "job.sub", status=1).stderr
    assert not any(b"s3cret" in Path(f"/proc/{pid}/environ").read_bytes()
                   for name, pid in host.daemons().items() if name != "supervisor")


def test_the_daemons_keep_each_variable_that_names_a_proxy(lab):
    proxies = {name: "127.0.0.1" for name in ("HTTPS_PROXY", "NO_PROXY", "ftp_proxy", "all_proxy")}
    host = lab.host("server")
    host.run("xpool", "start", "-system", env=proxies)
    kept = Path(f"/proc/{host.daemons()['launcher']}/environ").read_text().split("\0")
    assert [name for name in proxies if f"{name}=127.0.0.1" not in kept] == []


def test_a_user_cannot_claim_to_be_another(server):
    bob = server.user("bob")
    bob.write("job.sub", f'{WHO}+Owner = "ann"\n+User = "ann@lab"\nqueue\n')
    if bob.run("xsubmit", "-wait", "job.sub", status=None).returncode == 0:
        assert bob.read("who.0").split()[0] == str(bob.uid)
    assert server.history("ann") == server.queue("ann") == []


def test_a_job_opens_files_with_its_owners_rights_alone(server):
    ann, bob = server.user("ann"), server.user("bob")
    private = ann.write("private", "ann's\n")
    for line in [f"input = {private}", f"output = {private}",
                 f"output = {server.dir}/xpool.conf", f"input = {server.dir}/spool/queue.db"]:
        (bob.work / "link").unlink(missing_ok=True)
        bob.run("touch", "link")
        name, path = line.split(" = ")
        cluster = bob.submit(f"executable = /bin/cat\n{name} = link\nhold = true\nqueue\n")
        bob.run("ln", "-sf", path, "link")
        bob.run("xrelease", cluster)
        assert "Permission denied" in bob.wait_for_status(cluster, HELD)[0]["HoldReason"]
    cluster = bob.submit("executable = /bin/true\nlog = job.log\nhold = true\nqueue\n")
    bob.run("ln", "-sf", private, "job.log")
    bob.run("xrelease", cluster)
    bob.run("xwait", cluster)
    assert private.read_text() == "ann's\n"


def test_short_jobs_own_their_scratch_folders_and_root_follows_no_link_there(server):
    server.start(NUM_CPUS=1)
    ann, settings = server.user("ann"), server.dir / "xpool.conf"
    before = settings.read_text()
    ann.wait(ann.submit(
        f"shell = cd $_CONDOR_SCRATCH_DIR && test -O . && test -s .job.ad &&"
        f" if [ $(Process) = 9 ]; then ln -sf {settings} .job.ad; fi\nqueue 20\n"))
    assert [job["ExitCode"] for job in ann.history()] == [0] * 20
    assert settings.read_text() == before


def test_one_user_cannot_read_change_or_signal_anothers_job(server):
    ann, bob = server.user("ann"), server.user("bob")
    ann.script("gated.sh", "echo $$ $_CONDOR_SCRATCH_DIR > where.new; mv where.new where\n"
               "until [ -e gate ]; do sleep 0.05; done")
    cluster = ann.submit(SECRET)
    pid, scratch = wait_until(lambda: (ann.work / "where").exists() and ann.read("where")).split()
    ann.wait_for_status(cluster, RUNNING)

    for command in ["xrm", "xhold", "xvacate", "xrelease", "xrm -forcex"]:
        for named in cluster, f"{cluster}.0", "ann":
            assert "only ann or an admin" in bob.run(*command.split(), named, status=1).stderr
        bob.run(*command.split(), "-all")
        bob.run(*command.split(), "-constraint", "true", status=1)
    assert "only ann or" in bob.run("xqedit", cluster, "JobPrio", 5, status=1).stderr
    for command in [f"kill -0 {pid}", f"ls {scratch}", f"cat {scratch}/.job.ad",
                    f"cat /proc/{pid}/environ", f"ls {server.dir}/spool", f"ls {server.dir}/log"]:
        assert bob.run("sh", "-c", command, status=None).returncode != 0, command

    def check_what_bob_sees(command, listing):
        for options in [], ["-long"], ["-json"], ["-af", "Args", "Mine", "Environment"]:
            assert "s3cret" not in bob.run(command, *options).stdout
        assert [(ad["Owner"], ad["RequestMemory"]) for ad in listing(bob)] == [("ann", 6)]
        assert listing(bob, "-constraint", 'Mine == "s3cret"') == []
        assert listing(ann)[0]["Mine"] == listing(server)[0]["Mine"] == "s3cret"

    check_what_bob_sees("xqueue", type(bob).queue)
    for command in ["xqueue -nobatch", f"xqueue -why {cluster}.0", "xstatus -long"]:
        assert "s3cret" not in bob.run(*command.split()).stdout
    ann.open_gate()
    ann.wait(cluster)
    check_what_bob_sees("xhistory", type(bob).history)
    assert "s3cret" not in bob.run("xhistory", "-failures").stdout
    assert [(ad["NumJobStarts"], ad["ExitCode"]) for ad in ann.history()] == [(1, 0)]


def test_administrators_may_change_jobs_and_the_pool_and_users_may_not(server):
    ann, bob, eve = map(server.user, USERS)
    cluster = ann.submit("executable = /bin/true\nrequirements = false\nqueue 2\n")
    eve.run("xhold", f"{cluster}.0")
    assert [ad["JobStatus"] for ad in ann.queue()] == [HELD, IDLE]
    assert "by user eve" in ann.queue()[0]["HoldReason"]
    for action in "stop", "restart", "invite", "revoke node":
        assert "ADMINISTRATORS" in bob.run("xpool", *action.split(), status=1).stderr
    bob.run("xconfig", "-set", "ADMINISTRATORS=bob", status=1)
    assert table(bob.run("xpool", "status").stdout, "DAEMON")[0] == ("supervisor",)
    assert eve.invite().startswith("xpool1/")
    server.run("xrm", "-all")
    eve.stop()
    assert not server.processes()


def test_a_job_runs_as_its_owner_only_where_the_domains_agree(lab, server):
    server.start(NUM_CPUS=0)
    lab.host("kin").join(server.invite(), "-system", NUM_CPUS=1)
    guest = lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=2,
                                   FIRST_SLOT_UID=50000)
    ann = server.user("ann")
    ann.wait(ann.submit(f'{WHO}requirements = Machine == "kin"\nqueue\n'))
    assert ann.read("who.0").split() == [str(ann.uid)] * 2

    cluster = ann.submit(f'shell = id -u; id -G; until [ -e {guest.work}/gate ]; do sleep .05; done'
                         '\noutput = who.$(Process)\nrequirements = Machine == "guest"\nqueue 2\n')
    ann.wait_for_status(cluster, RUNNING, 2)
    guest.open_gate()
    ann.wait(cluster)
    assert sorted(ann.read(f"who.{proc}") for proc in (0, 1)) == ["50000\n" * 2, "50001\n" * 2]
    assert os.stat(ann.work / "who.1").st_uid == ann.uid


def test_a_submit_host_cannot_pass_its_users_off_as_those_of_another_domain(lab, server):
    desk = lab.host("desk").join(server.invite("-role", "submit", "-domain", "guests"), "-system")
    desk.start(UID_DOMAIN="lab")
    ann = desk.user("ann")
    ann.wait(ann.submit(f"{WHO}queue\n"))
    assert ann.read("who.0").split() == ["60600"] * 2


def test_nor_can_it_have_a_machines_expressions_take_them_for_those(lab, server):
    server.start(START='TARGET.User == "ann@guests"')
    desk = lab.host("desk").join(server.invite("-role", "submit", "-domain", "guests"), "-system")
    ann = desk.start(UID_DOMAIN="lab").user("ann")
    ann.wait(ann.submit('shell = grep "^User " $_CONDOR_JOB_AD\noutput = out\nqueue\n'))
    assert ann.read("out") == 'User = "ann@guests"\n'


def test_jobs_take_turns_at_too_few_slot_uids_and_their_outputs_keep_their_modes(lab, server):
    server.start(NUM_CPUS=0)
    lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=2,
                           NUM_SLOT_UIDS=1)
    ann = server.user("ann")
    ann.wait(ann.submit("shell = touch open; mkdir -m 700 private\n"
                        "transfer_output_files = open, private\nqueue 6\n"))
    assert [(ann.work / name).stat().st_mode & 0o777 for name in ("open", "private")] == [
        0o644, 0o700]


def test_hosts_that_have_one_name_do_not_pass_for_sharing_their_files(lab, server):
    server.start(NUM_CPUS=0)
    clone = lab.host("clone")
    clone.run("sh", "-c", "echo server > /proc/sys/kernel/hostname")
    clone.run("mount", "-t", "tmpfs", "none", server.root)
    clone.join(server.invite(), "-system")
    ann = server.user("ann")
    ann.wait(ann.submit("shell = echo done\noutput = out\nqueue\n"))
    assert ann.read("out") == "done\n"


def test_agents_have_a_log_that_only_root_reads_and_only_root_changes_settings(server):
    ann = server.user("ann")
    ann.wait(ann.submit(f"{WHO}log = job.log\nqueue\n"))
    log = server.dir / "log/agents.log"
    assert Path(f"/proc/{server.daemons()['agent']}/fd/2").readlink() == log
    ann.run("cat", log, status=1)
    assert "that is root" in server.user("eve").run("xconfig", "-set", "SITE=x", status=1).stderr


def test_a_workflow_runs_as_its_owner_and_is_closed_to_others(server):
    ann, bob = server.user("ann"), server.user("bob")
    ann.script("pre.sh", "id -u > script.uid")
    ann.write("flow.dag", "JOB a {\nshell = id -u; exit 1\noutput = job.uid\n}\n"
              "SCRIPT PRE a pre.sh\n")
    ann.run("xdag", "-wait", "flow.dag", status=1)
    assert ann.read("script.uid") == ann.read("job.uid") == f"{ann.uid}\n"
    assert {path.stat().st_uid for path in ann.work.glob("flow.dag.*")} == {ann.uid}
    for words in (["-status"], ["-dot"], ["-retry", "a"]):
        assert "only ann or an administrator" in bob.run("xdag", *words, 1, status=1).stderr
    assert "ordinary user" in server.run("xdag", ann.work / "flow.dag", status=1).stderr
