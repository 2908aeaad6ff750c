"""JDL: the conformance cases through a dry run, and jobs that really run."""

import json
import re
import shutil

import pytest

from harness import IDLE, SOURCE_DIR

ECHO = 'Executable = "/bin/echo";\n'
QUOTED = re.compile("'(?:[^']|'')*'")


def cases():
    for name in ("jdl", "jdl-corners"):
        lines = (SOURCE_DIR / f"tests/conformance/{name}.jsonl").read_text().splitlines()
        for number, line in enumerate(lines, start=1):
            yield pytest.param(line, id=f"{name}:{number}")


def words(text):
    """Split Arguments or Environment, where only single quotes group and '' within is one."""
    return [QUOTED.sub(lambda match: match[0][1:-1].replace("''", "'"), word)
            for word in re.findall(rf"(?:{QUOTED.pattern}|[^ ])+", text)]


def tokens(expression):
    """What matters in an expression: neither spacing nor, outside strings, case."""
    return [token if token.startswith('"') else token.lower()
            for token in re.findall(r'"(?:\\.|[^"])*"|\w+|\S', expression)]


def found_value(ad, key, wanted):
    """What the ad has, in the form of a case."""
    if key == "argv":
        return words(ad["Arguments"])
    if key == "env":
        return dict(word.split("=", 1) for word in words(ad["Environment"]))
    value = "/Expr(undefined)/" if ad.get(key) is None else ad[key]
    if isinstance(value, str) and value.startswith("/Expr("):
        text = value[len("/Expr("):-len(")/")]
        return wanted if tokens(text) == tokens(wanted.get("expr", "")) else {"expr": text}
    return {{bool: "bool", int: "int", float: "real", str: "string"}[type(value)]: value}


def found_outcome(ads, wanted):
    if "nodes" in wanted:
        parents = [name for ad in ads for name in ad["DAGParentNodeNames"].split(",") if name]
        return {"nodes": len(ads), "edges": len(parents)}
    assert len(ads) == len(wanted["jobs"])
    return {"jobs": [{key: found_value(ad, key, job[key]) for key in job}
                     for ad, job in zip(ads, wanted["jobs"])]}


@pytest.mark.parametrize("line", cases())
def test_conformance(pool, line):
    case = json.loads(line.replace("$DIR", str(pool.work)))
    for name, text in case["files"].items():
        pool.write(name, text, mode=0o755 if text.startswith("#!") else 0o644)
    refused = "error" in case["want"]
    done = pool.run("xsubmit", "-dry-run", "-json", "job.jdl", *case.get("args", []),
                    status=int(refused), env={"XP_COLOR": "blue"})
    if refused:
        assert ".jdl" in done.stderr and "no queue statement" not in done.stderr
    else:
        assert found_outcome(json.loads(done.stdout), case["want"]) == case["want"]
    if "says" in case:
        messages = done.stderr.splitlines()
        assert len(messages) == len(case["says"]), done.stderr
        assert all(part in message for part, message in zip(case["says"], messages)), done.stderr


def test_a_job_gets_its_files_arguments_and_environment(pool):
    pool.script("mes outils/run.sh", 'cat - "données 1.txt"; echo "$1|$2|$WHO" >fit; echo oh >&2')
    pool.write("in.txt", "one\n")
    pool.write("données 1.txt", "two\n")
    description = r"""[
        Executable = "run.sh";
        Arguments = "\"a b\" c";
        Environment = {"WHO=me too"};
        StdInput = "in.txt"; StdOutput = "out"; StdError = "err";
        InputSandbox = {"mes outils/run.sh", "*.txt"};
        OutputSandbox = {"out", "err", "fit"};
    ]"""
    done = pool.run("xsubmit", "-wait", "-", input=description)
    assert "stdin:" not in done.stderr
    assert [pool.read(name) for name in ("out", "err", "fit")] == [
        "one\ntwo\n", "oh\n", "a b|c|me too\n"]


def test_a_collection_is_one_cluster_of_different_programs(pool):
    pool.write("a.jdl", ECHO + 'Arguments = "first"; StdOutput = "a";')
    pool.write("all", """Type = "Collection"; Nodes = { [ File = "a.jdl" ],
        [ Executable = "/bin/sh"; Arguments = "-c 'echo second >b'" ] };""")
    assert "2 job(s) submitted to cluster 1." in pool.run("xsubmit", "-wait", "all").stdout
    assert (pool.read("a"), pool.read("b")) == ("first\n", "second\n")


def test_a_bare_name_is_found_through_path_and_nothing_comes_from_the_machine(pool):
    pool.run("xsubmit", "-wait", "-", input="""
        Executable = "printenv"; Arguments = "A"; Environment = "A=$$(Nope)"; StdOutput = "a";""")
    pool.run("xsubmit", "-wait", "-", input="""
        Executable = "echo"; Arguments = "$$(Nope) $$$(Arch)"; StdOutput = "b";""")
    assert (pool.read("a"), pool.read("b")) == ("$$(Nope)\n", "$$(Nope) $$$(Arch)\n")


def test_the_example_runs(pool):
    shutil.copytree(SOURCE_DIR / "share/examples/sweep", pool.work, dirs_exist_ok=True)
    assert "sweep.jdl:" not in pool.run("xsubmit", "-wait", "sweep.jdl").stderr
    assert pool.read("out.3") == "There are 18260 primes from 750001 to 1000000.\n"


def test_retry_count_is_max_retries_and_a_node_may_inherit_it(pool):
    pool.write("job.sub", "executable = /bin/echo\nmax_retries = 2\nqueue\n")
    pool.write("job.jdl", f"""Type = "Collection"; DefaultNodeRetryCount = 2;
                              Nodes = {{ [ {ECHO} ], [ {ECHO} RetryCount = 5 ] }};""")
    ads = pool.json("xsubmit", "-dry-run", "job.sub", "job.jdl")
    assert [ad["JobMaxRetries"] for ad in ads] == [2, 2, 5]
    assert len({ad["OnExitRemove"] for ad in ads}) == 1


@pytest.mark.parametrize("good_run, runs, exit_code", [(1, 1, 0), (2, 2, 0), (9, 3, 1)])
def test_a_job_that_fails_runs_again_up_to_retry_count_times(pool, good_run, runs, exit_code):
    pool.script("try.sh", f'cd "{pool.work}"; echo >> runs; [ $(wc -l < runs) = {good_run} ]')
    pool.write("job.jdl", 'Executable = "try.sh"; InputSandbox = "try.sh"; RetryCount = 2;')
    pool.run("xsubmit", "job.jdl")
    pool.wait(1)
    assert pool.read("runs") == "\n" * runs
    assert [(ad["NumJobStarts"], ad["ExitCode"]) for ad in pool.history()] == [(runs, exit_code)]


def test_glue_names_choose_the_machine(pool):
    pool.start(NUM_CPUS=3, MEMORY=2048, SOFTWARE_TAGS="SOLVER-2,R-4.3")
    for tag in ("SOLVER-1", "SOLVER-2"):
        pool.run("xsubmit", "-", input=ECHO + f"""
            Requirements = Member("{tag}", other.GlueHostApplicationSoftwareRunTimeEnvironment)
                && other.GlueCEStateStatus == "Production" && other.GlueCEStateFreeCPUs == 3
                && other.GlueHostOperatingSystemName == "linux" && other.GlueHostBenchmarkSI00 > 0
                && other.GlueHostMainMemoryRAMSize >= 2048 && other.GlueCEPolicyMaxCPUTime > 720
                && other.GlueHostProcessorClockSpeed >= 0 && !other.GlueHostNetworkAdapterInboundIP
                && other.GlueHostOperatingSystemVersion != ""
                && !RegExp("example[.]org", other.GlueCEUniqueID);
            Rank = -other.GlueCEStateEstimatedResponseTime;""")
    pool.wait(2)
    assert [(ad["ClusterId"], ad["JobStatus"]) for ad in pool.queue()] == [(1, IDLE)]


@pytest.mark.parametrize("description, kind", [
    (ECHO + 'JobType = "Interactive";', "Interactive jobs"),
    (f'Type = "Collection"; Nodes = {{ [ {ECHO} ], [ JobType = Interactive; {ECHO} ] }};',
     "Interactive jobs"),
])
def test_what_cannot_run_yet_queues_nothing(pool, description, kind):
    pool.start()
    done = pool.run("xsubmit", "-", input=description, status=1)
    assert f"stdin:2: {kind} cannot run yet, so nothing was queued" in done.stderr
    assert pool.queue() == pool.history() == []


def test_patterns_fit_names_that_are_not_utf_8(pool):
    folder = "caf\udce9[1]{a,b}"
    pool.script(f"{folder}/run.sh", r"cat *.txt > $(printf 'a_caf\351.dat'); >$(printf 'b_\351')")
    pool.write(f"{folder}/in.txt", "one\n")
    pool.run("xsubmit", "-wait", "-", cwd=pool.work / folder, input="""[
        Executable = "run.sh"; InputSandbox = {"run.sh", "*.txt"}; OutputSandbox = {"*_*.dat"};
    ]""")
    assert pool.read(f"{folder}/a_caf\udce9.dat") == "one\n"
