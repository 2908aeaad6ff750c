"""Users' text stays text. Each test sends all of awkward.py's texts in by one way, and looks at
every place where they come out."""

import json
import os
import re
import shutil
import sys

import pytest

import wire
from awkward import (AWKWARD, FILE_NAMES, ONE_LINE, TEXTS, assert_daemon_logs, assert_events,
                     assert_harmless, from_json, quoted, read)
from harness import BUILD_DIR, HELD, USER, wait_until
from terminal import Terminal
from wire import Machine, Peer

COMPAT_DIR = BUILD_DIR / "libexec/xpool/compat"
FOR_PROGRAMS = re.compile("-af[^ h]* |-long|-format|convert|eval|xconfig")

# Leaves its arguments, variables and ad beside its stdout.
WITNESS = f"""#!{sys.executable} -SI
import json, os, sys
ad = open(os.environ["_CONDOR_JOB_AD"], errors="surrogateescape", newline="").read()
print(json.dumps({{"argv": sys.argv[1:], "env": dict(os.environ), "ad": ad}}))
"""
VARIABLES = {f"TEXT_{name}": text for name, text in AWKWARD.items()}


def look(pool, command, *more, status=0):
    """Run a command, check all that it prints, and return its stdout."""
    name, *words = command.split()
    program = COMPAT_DIR / name if name.startswith("condor_") else name
    done = pool.run(program, *words, *more, status=status)
    assert_harmless(done.stdout, for_people=not FOR_PROGRAMS.search(command + " "))
    assert_harmless(done.stderr)
    return done.stdout


def old_ad_names(pool, text):
    """The names in each ad, as a reader of the old syntax sees them."""
    assert_harmless(text, for_people=False)
    return [set(ad) for ad in pool.json("xclassad", "convert", input=text)]


def witness(pool, output):
    seen = json.loads(output)
    assert not {"FORGED"} & old_ad_names(pool, seen["ad"])[0]
    return seen


def variables_of(seen):
    return {name: value for name, value in seen["env"].items() if name.startswith("TEXT_")}


# A client that speaks the wire itself

def publish(pool, ads):
    with Peer(pool, "schedd", wire.CLIENT) as client:
        client.send(wire.SUBMIT, "key")
        for ad in ads:
            client.send(wire.CLUSTER_AD, client.ask(wire.RESERVE).int(), f"[ {ad} ]")
            client.send(wire.JOB_AD, "[]")
        answer = client.ask(wire.PUBLISH)
        assert answer.int(), answer.text()


STRINGS = ["Cmd", "Args", "Err", "JobBatchName", "HoldReason", "DAGNodeName", "AccountingGroup",
           "ConcurrencyLimits", "MpiTree", "ExitReason"]
JOB_FORMS = ["", "-nobatch", "-long", "-json",
             *(f"-af{letters} {' '.join(STRINGS)}" for letters in ("", ":h", ":V", ":r", ":lng"))]


def awkward_ad(text, status):
    strings = "".join(f"{name} = {quoted(text)}; " for name in STRINGS)
    name = quoted(text, "'")
    return (f'{strings}Iwd = "/"; JobStatus = {status}; {name} = 1; RequestCpus = 1; '
            f'List = {{ {quoted(text)}, ", FORGED, " }}; '
            f"Requirements = TARGET.{name} == {quoted(text)}")


def test_no_listing_of_jobs_is_forged(pool):
    pool.start(NUM_CPUS=1)
    publish(pool, [awkward_ad(text, HELD if number % 2 else 1)
                   for number, text in enumerate(text for text in TEXTS for _ in "ih")])
    pool.run("xpool", "restart")  # so that they are read back from the database
    assert [from_json(ad["Cmd"]) for ad in pool.queue()][::2] == TEXTS
    for form in *JOB_FORMS, "-hold", "-dag", *(f"-why {n + 1}" for n in range(2 * len(TEXTS))):
        look(pool, f"xqueue {form}")
    for command in ("condor_q", "condor_q -hold", "condor_q -long", "condor_q -format %s\\n Cmd",
                    "xstatus -users", "xstatus -limits", "xstatus -groups", "xuserprio -long"):
        look(pool, command)
    for name in "terminal", "c1", "bytes":  # a tree has lines of its own
        look(pool, f"xmpiexec -tree {2 * TEXTS.index(AWKWARD[name]) + 1}")
    assert len(look(pool, "xqueue -af Cmd").splitlines()) == 2 * len(TEXTS)

    whole = look(pool, "xqueue -long")
    assert set(re.findall("^Owner .*", whole, re.M)) == {f'Owner = "{USER}"'}
    assert old_ad_names(pool, whole) == [set(ad) for ad in pool.queue()]
    assert set(pool.run("xclassad", "convert", "-af", "size(List)", input=whole).stdout) == {*"2\n"}

    screen = Terminal(pool, "xqueue", "-watch", "-nobatch", columns=300, env={"NO_COLOR": "1"})
    screen.expect("\033[J")
    assert_harmless(re.sub(r"\033\[[HJK]|\r(?=\n)", "", screen.text))
    screen.process.kill()
    screen.finish(-9)

    pool.run("xrm", "-all")
    for form in *JOB_FORMS, "-failures":
        look(pool, f"xhistory {form}")
    look(pool, "condor_history")
    for text in TEXTS:
        assert len(pool.history("-batch-name", text)) == 2
    assert_daemon_logs(pool)


@pytest.mark.parametrize("ad", ['[ Cmd = "a\0b" ]', r'[ Cmd = "a\0b" ]', r"[ 'Owner\0' = 1 ]"])
def test_a_nul_is_refused_and_cuts_nothing_short(pool, ad):
    pool.start(NUM_CPUS=0)
    with Peer(pool, "schedd", wire.CLIENT) as client:
        client.send(wire.SUBMIT, "key")
        cluster = client.ask(wire.RESERVE).int()
        client.socket.sendall(wire.frame(wire.CLUSTER_AD, cluster, ad)
                              + wire.frame(wire.JOB_AD, "[]") + wire.frame(wire.PUBLISH))
        answer = client.read()
        assert not answer or not answer.int()
    assert pool.queue() == []


def test_a_value_steers_no_terminal_through_xclassad(pool):
    text = AWKWARD["terminal"] + AWKWARD["c1"]
    assert look(pool, "xclassad eval", quoted(text + "\n\tend")).endswith("b\n\tend\n")
    assert json.loads(look(pool, "xclassad eval -typed", quoted(text))) == {"string": text}


# Reasons and mail

def test_a_reason_forges_no_event_and_is_no_macro(pool):
    pool.start(NUM_CPUS=1)
    cluster = pool.submit("executable = /bin/true\nlog = log\nrequirements = MY.Go\nqueue\n")
    for text in TEXTS:
        look(pool, f"xhold {cluster} -reason", text)
        look(pool, "xwait -wait 0 log", status=1)
        look(pool, f"xrelease {cluster} -reason", text)
    for action in "xhold", "xrelease":
        pool.run(action, cluster, "-reason", AWKWARD["match"])
    pool.run("xqedit", cluster, "Go", "true")
    pool.wait(cluster)
    assert_events(pool.work / "log", [0, *[12, 13] * (len(TEXTS) + 1), 1, 5])


def test_the_reasons_of_a_policy_and_of_a_removal_forge_no_event(pool):
    pool.start(NUM_CPUS=0)
    publish(pool, [f'Cmd = "/bin/true"; UserLog = {quoted(f"{pool.work}/log")}; '
                   f"PeriodicHold = true; PeriodicHoldReason = {quoted(text)}" for text in TEXTS])
    wait_until(lambda: len(pool.queue("-hold")) == len(TEXTS), "all to be held")
    for cluster, text in enumerate(TEXTS, 1):
        look(pool, f"xrm {cluster} -reason", text)
    look(pool, "condor_wait -status log")
    look(pool, "xhistory -failures")
    assert_events(pool.work / "log", [0] * len(TEXTS) + [12] * len(TEXTS) + [9] * len(TEXTS))


def test_a_job_whose_macro_had_no_value_runs_once_that_is_mended(pool):
    cluster = pool.submit("executable = /bin/true\narguments = $$(Nope)\nqueue\n")
    assert "$$(Nope)" in pool.wait_for_status(cluster, HELD)[0]["HoldReason"]
    pool.run("xqedit", cluster, "Args", '"$$(Name)"')
    pool.run("xrelease", cluster)
    pool.wait(cluster)


def test_a_mail_gets_no_header_option_or_command_from_a_job(pool):
    mailer = pool.script("mail.sh", f'cd "{pool.work}"; cat >> bodies; printf "%s\\0" "$@" >> words'
                                    "\necho FORGED; echo FORGED >&2")
    pool.start(MAIL=mailer, NUM_CPUS=1)
    common = 'JobNotification = 1; RequestCpus = 1; Requirements = true; Iwd = "/"; '
    names = [text.replace(" ", "") for text in TEXTS]
    publish(pool, [
        *(f"{common} Cmd = {quoted('/no/' + name)}; {quoted(name, chr(39))} = 1; "
          f"EmailAttributes = {quoted(name)}; UserLog = {quoted(f'{pool.work}/log')}"
          for name in names),
        *(f'{common} Cmd = "/no"; NotifyUser = {quoted(name)}' for name in names),
        f'{common} Cmd = "/no"; NotifyUser = "{"a" * 240},ann@example.org.uk"',
        'Cmd = "/no"; JobStatus = 5; Iwd = "mailto:FORGED,"; UserLog = ",FORGED"'])
    wait_until(lambda: len(pool.queue("-hold")) == 2 * len(TEXTS) + 2, "all to be held")
    pool.stop()

    assert_harmless(read(pool.work / "bodies"))
    mails = [mail.split("\0")[:-1] for mail in read(pool.work / "words").split("-s\0")[1:]]
    assert [to for _, *to in mails].count([USER]) == len(TEXTS)
    for subject, *addresses in mails:
        assert re.fullmatch(r"\[xpool\] Job \d+\.0 is held", subject)
        assert not re.search(r"(^| )-|`|\$\(|example", " ".join(addresses))
        assert_harmless(" ".join(addresses).replace("\n", "\0"), for_people=False)
    assert_events(pool.work / "log", [0] * len(TEXTS) + [12] * len(TEXTS))
    assert_daemon_logs(pool)


# What a job is given

@pytest.mark.parametrize("transfer", ["NO", "YES"])
def test_names_of_folders_and_files_and_variables_are_no_macros(pool, transfer):
    pool.start(NUM_CPUS=2)
    pool.work = pool.work / "".join(AWKWARD[name] for name in ("macro", "match", "quotes", "bytes"))
    pool.write("witness", WITNESS, mode=0o755)
    names = [name for name in FILE_NAMES if "," not in name]
    for name in names:
        pool.write(f"{name}.in", "")
    description = f"{AWKWARD['macro']}{AWKWARD['match']}.sub"
    pool.write(description, "executable = witness\narguments = $(SUBMIT_FILE)\ngetenv = TEXT_*\n"
               f"should_transfer_files = {transfer}\ninput = $(f)\noutput = $(f).out\n"
               "log = $(f).log\nbatch_name = $(f)\nqueue f matching *.in\n")
    pool.run("xsubmit", "-wait", description, env=VARIABLES)

    for name in names:
        seen = witness(pool, read(pool.work / f"{name}.in.out"))
        assert (seen["argv"], variables_of(seen)) == ([description], VARIABLES)
        assert_events(pool.work / f"{name}.in.log", [0, 1, 5])
    ads = pool.history()
    assert {from_json(ad["Iwd"]) for ad in ads} == {str(pool.work)}
    assert {from_json(ad["JobBatchName"]) for ad in ads} == {f"{name}.in" for name in names}


def test_the_files_that_a_job_makes_come_back_under_their_names(pool):
    pool.write("maker", f"#!{sys.executable} -SI\nfor name in {ascii(FILE_NAMES)}:\n"
                        "    open(name, 'w').write(ascii(name))\n", mode=0o755)
    pool.wait(pool.submit("executable = maker\nshould_transfer_files = YES\nqueue\n"))
    assert [pool.read(name) for name in FILE_NAMES] == list(map(ascii, FILE_NAMES))


def test_jdl_has_no_macros_and_keeps_every_string(pool):
    pool.write("witness", WITNESS, mode=0o755)
    words = " ".join("".join("\\" + letter for letter in text) for text in TEXTS)
    variables = ", ".join(quoted(f"{name}={text}") for name, text in VARIABLES.items())
    name = AWKWARD["macro"] + AWKWARD["match"]
    pool.write("job.jdl", f'[ Executable = "witness"; Arguments = {quoted(words)}; '
               f'Environment = {{ {variables} }}; StdOutput = {quoted(name)}; '
               f"JobName = {quoted(name)}; Note = {quoted(name)} ]")
    pool.run("xsubmit", "-wait", "job.jdl")
    seen = witness(pool, pool.read(name))
    assert (seen["argv"], variables_of(seen)) == (TEXTS, VARIABLES)
    assert f'Note = "{name}"\n' in seen["ad"]
    assert pool.history()[0]["JobBatchName"] == name

    pool.write("job.jdl", '[ Executable = "witness"; JobType = "Parametric"; Parameters = {'
               f'{", ".join(map(quoted, TEXTS))}}}; List = {{ "_PARAM_", "other.x" }}; '
               'Rank = other.Name == "_PARAM_" ]')
    for ad, text in zip(pool.json("xsubmit", "-dry-run", "job.jdl"), TEXTS, strict=True):
        assert list(map(from_json, ad["List"])) == [text, "other.x"]
        assert pool.run("xclassad", "eval", "-target", f"[Name = {quoted(text)}]",
                        ad["Rank"][len("/Expr("):-len(")/")]).stdout == "true\n"


@pytest.mark.skipif(not shutil.which("mpicc"), reason="it needs a build with Open MPI")
def test_a_managed_job_gets_its_command_line_and_its_trace_is_json(pool):
    site = AWKWARD["bytes"] + AWKWARD["c1"] + AWKWARD["backslash"] + "."
    pool.start(NUM_CPUS=1, SITE=site)
    pool.work = pool.work / AWKWARD["match"]
    pool.write("witness", WITNESS, mode=0o755)
    output = pool.run("xmpiexec", "-n", 1, "-managed", "-trace", "trace", "./witness", *TEXTS,
                      env=VARIABLES).stdout
    seen = witness(pool, output)
    assert (seen["argv"], variables_of(seen)) == (TEXTS, VARIABLES)
    assert_harmless(read(pool.work / "trace"))
    assert json.loads(pool.read("trace"))


def test_what_xpool_says_of_a_parallel_job_is_one_line(pool):
    pool.start(NUM_CPUS=1, MACHINE_NAME=AWKWARD["bytes"])
    pool.script("dies", "kill -9 $$")
    said = pool.run("xmpiexec", "-n", 1, "./dies", status=137).stderr
    assert "rank 0" in said and "FORGED" in said
    assert_harmless(said)


# Workflows

NODES = [*(text for text in ONE_LINE if "+" not in text), "$$(Name)$$(Nope)", "ALL-NODES", " edge "]


def dag_word(name):
    return f"'{name}'" if '"' in name else f'"{name}"'


def test_a_nodes_name_forges_no_line_and_is_no_macro(pool):
    nodes = [name for name in NODES if not ("'" in name and '"' in name)]
    pool.write("texts", os.fsencode("".join(TEXTS) + "\0FORGED"))
    pool.script("complain", "cat texts >&2; exit 1")
    pool.write("n.sub", "executable = /bin/true\ninput = /dev/null\n"
                        "output = $(JOB).out\nerror = $(copy).err\nqueue\n")
    pool.write("job.sub", "executable = complain\nerror = err\nqueue\n")
    pool.write("command.sub", "include command : ./complain\n")
    files = [name for name in nodes if "/" not in name and name == name.strip(" ")]
    pool.write("flow.dag", os.fsencode(
        "".join(f"JOB {dag_word(name)} n.sub {'' if name in files else 'NOOP'}\n" for name in nodes)
        + 'VARS ALL_NODES copy="$(JOB)"\nJOB job job.sub\nJOB command command.sub\n'
        "JOB script n.sub\nSCRIPT PRE script complain\nNODE_STATUS_FILE status\nDOT dot\n"))
    look(pool, "xdag -wait -batch-name", "".join(TEXTS), "flow.dag", status=1)

    assert all((pool.work / f"{name}.{end}").exists() for name in files for end in ("out", "err"))
    for command in "xdag -status", "xdag -status -json", "xdag -dot", "xhistory -failures":
        look(pool, command)
    for name in "status", "dot", "flow.dag.dagman.out":
        assert_harmless(read(pool.work / name))
    assert all(re.match(r"\d\d/\d\d/\d\d ", line)
               for line in pool.read("flow.dag.dagman.out").splitlines())
    ads = pool.json("xclassad", "convert", "status")
    assert [from_json(ad["Node"]) for ad in ads if "Node" in ad][:-3] == nodes
    assert_harmless(read(pool.work / "flow.dag.nodes.log"))
    assert "'./complain' failed with status 1: " in pool.read("flow.dag.dagman.out")
    assert_daemon_logs(pool)
    again = pool.run("xdag", "-wait", "flow.dag", status=1).stderr
    assert f"skipping {len(nodes)} of {len(nodes) + 3} nodes" in again


def test_a_variable_of_a_node_sets_only_its_macro(pool):
    values = [text for text in ONE_LINE if "$" not in text]  # it is submit text, with macros
    pool.write("n.sub", "executable = /bin/true\ndescription = $(text)\nqueue\n")
    written = [value.replace("\\", "\\\\").replace('"', '\\"') for value in values]
    pool.write("flow.dag", os.fsencode("".join(
        f'JOB n{number} n.sub\nVARS n{number} text="{text}"\n'
        for number, text in enumerate(written))))
    pool.run("xdag", "-wait", "flow.dag")
    ads = pool.history("-constraint", "DAGNodeName isnt undefined")
    assert sorted(from_json(ad["JobDescription"]) for ad in ads) == sorted(values)
    assert not any("FORGED" in ad for ad in ads)


def test_a_rescue_file_names_any_node_of_a_jdl_dag(pool):
    nodes = "".join(f'{quoted(name, chr(39))} = [ Executable = "/bin/true" ]; ' for name in NODES)
    pool.write("flow.jdl", f'[ Type = "DAG"; Nodes = [ {nodes} b = [ Executable = "/bin/false" ]]]')
    look(pool, "xdag -wait flow.jdl", status=1)
    again = pool.run("xdag", "-wait", "flow.jdl", status=1).stderr
    assert f"skipping {len(NODES)} of {len(NODES) + 1} nodes" in again
    shown = pool.json("xsubmit", "-dry-run", "flow.jdl")
    assert [from_json(ad["DAGNodeName"]) for ad in shown] == [*NODES, "b"]


# Machines

def test_a_machine_that_speaks_the_wire_forges_nothing(pool):
    pool.start(NUM_CPUS=0, MACHINE_NAME="here")
    text = "".join(TEXTS)
    strings = "".join(f"{name} = {quoted(text)}; " for name in ("Name", "Machine", "Site", "State"))
    names = "".join(f"{quoted(each, chr(39))} = 1; " for each in TEXTS)
    pool.run("xconfig", "-set", "NUM_CPUS=1", "-set", "START=false")
    with Machine(pool, "far", strings + names) as machine:
        cluster = pool.submit("executable = /bin/true\nlog = log\nqueue\n")
        run = machine.take_run()
        machine.schedd.send(wire.STARTED, run, machine.now_ms(), text[:200], machine.now_ms())
        pool.wait_for_status(cluster, 2)
        for command in ("xstatus", "xstatus -total", "xstatus -long", "xstatus -json",
                        "xstatus -af Name Site", "condor_status", "xqueue -run", "xqueue -why 1"):
            look(pool, command)
        assert not re.search("^Owner", look(pool, "xstatus -long"), re.M)
        machine.end(run)
        pool.wait(cluster)
    assert_events(pool.work / "log", [0, 1, 5])
    assert_daemon_logs(pool)


def test_a_cron_script_sets_only_its_own_attributes_and_forges_no_line_of_the_log(pool):
    script = (r"printf 'A = 1\\rFORGED = 1\\nB = 2\\0 + 1\\nC = \"\\033\\233\"\\n'; "
              r"printf 'x\\nFORGED \\033[2J' >&2")
    pool.start(NUM_CPUS=1, STARTD_CRON_JOBLIST="probe", STARTD_CRON_PROBE_EXECUTABLE="/bin/sh",
               STARTD_CRON_PROBE_ARGS=f'-c "{script}"', STARTD_CRON_PROBE_PREFIX="Probe",
               STARTD_CRON_PROBE_MODE="OneShot")
    ad = wait_until(lambda: pool.json("xstatus", "-constraint", "ProbeC isnt undefined"))[0]
    assert (ad["ProbeB"], from_json(ad["ProbeC"])) == ("/Expr(2 + 1)/", os.fsdecode(b"\033\233"))
    assert "FORGED" not in ad
    assert "/bin/sh: FORGED" in pool.logs()["startd.log"]
    assert_daemon_logs(pool)


# Settings and mistakes

def test_a_setting_is_one_line_of_the_file_or_is_refused(pool):
    stored = 0
    for number, text in enumerate(TEXTS):
        done = pool.run("xconfig", "-set", f"mine{number}={text}", status=None)
        assert_harmless(done.stderr)
        stored += done.returncode == 0
    assert len(re.findall(b"[\r\n]", (pool.dir / "xpool.conf").read_bytes())) == stored > 10
    assert len(look(pool, "xconfig -dump mine").splitlines()) == stored
    assert look(pool, "xconfig -dump FORGED") == ""


@pytest.mark.parametrize("command", [
    "xsubmit", "xsubmit -append", "xqueue -constraint", "xqueue -af", "xhistory -limit", "xrm",
    "xqedit 1 A", "xwait", "xstatus -constraint", "xuserprio -resetusage", "xconfig", "xpool",
    "xconfig -check", "xclassad convert", "xdag", "xdag -status", "xmpiexec -n 1", "xpool drain",
    "xpool revoke", "condor_q -name"])
def test_an_error_message_is_one_line(pool, command):
    done = pool.run(*command.replace("condor_", f"{COMPAT_DIR}/condor_").split(),
                    "".join(TEXTS).replace("=", ""), status=None)
    assert done.returncode in (1, 2) and done.stderr
    assert_harmless(done.stdout + done.stderr)
