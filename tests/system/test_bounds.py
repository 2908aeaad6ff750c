"""Each limit on a user's files: just within it the file works, and far past it the command ends
with one sentence that names it. A cap on CPU time ends a command that would not."""

import os
import resource
import subprocess

import pytest

CPU_SECONDS = 30
MOST_MIB = 1024  # with a sanitizer's share

JOB = "executable = /bin/true\n"
NODE = {"n.sub": JOB + "queue\n"}


def each(pattern, count):
    """The pattern for each number, which is @ in it, and ^ for the next."""
    return "".join(pattern.replace("@", str(i)).replace("^", str(i + 1)) for i in range(count))


def doubling(count, first="x"):
    return f"a0 = {first}\n" + each("a^ = $(a@)$(a@)\n", count)


def chain(line, count, last):
    """Files f0, f1 and so on, each of which names the next."""
    return {**{f"f{i}": line.replace("^", str(i + 1)) for i in range(count)}, f"f{count}": last}


def submit(text, **files):
    return ["xsubmit", "-dry-run", "j.sub"], {"j.sub": f"{JOB}{text}\nqueue\n", **files}


def jdl(text):
    return ["xsubmit", "-dry-run", "j.jdl"], {"j.jdl": f'Executable = "/bin/true"; {text}'}


def dag(text, **files):
    return ["xdag", "-check", "j.dag"], {"j.dag": text, **NODE, **files}


def settings(text):
    return ["xconfig", "NUM_CPUS"], {"xpool.conf": text}


def ad(text):
    return ["xclassad", "convert", "a.ad"], {"a.ad": text}


def nested(before, middle, after, count):
    return before * count + middle + after * count


def burning(doublings):
    return f"[b0 = 1; {each('b^ = b@ + b@; ', doublings)}].b{doublings}"


# What makes the input from a count; a count within the limit; one far past it; the refusal.
LIMITS = {
    "expression": (lambda n: submit("rank = " + nested("(", "1", ")", n)),
                   990, 100_000, "more than 1000 levels deep"),
    "list": (lambda n: ad("a = " + nested("{", "1", "}", n)), 1000, 100_000, "1000 levels deep"),
    "json": (lambda n: ad('{"a": ' + nested("[", "1", "]", n) + "}"),
             999, 2000, "1000 levels deep"),
    "jdl": (lambda n: jdl(f"a = {nested('{', '1', '}', n)};"), 990, 100_000, "1000 levels deep"),
    "if": (lambda n: submit(nested("if true\n", "", "endif\n", n)),
           32, 100_000, "more than 32 deep"),
    "include": (lambda n: submit("include : f1", **chain("include : f^\n", n, "")),
                32, 100, "more than 32 deep"),
    "includes": (lambda n: submit("include : f0", **chain("include : f^\n" * 2, n, "")),
                 12, 30, "at most 100000 includes"),
    "macro in macro": (lambda n: submit("a = x\n" + "a = $(a)\n" * n + "arguments = $(a)"),
                       990, 100_000, "more than 1000 deep"),
    "doubling": (lambda n: submit(doubling(n, "x" * 100) + f"arguments = $(a{n})"),
                 15, 60, "more than 4 MiB"),
    "doubling of nothing": (lambda n: submit(doubling(n, "") + f"arguments = $(a{n})"),
                            17, 60, "64 MiB of text"),
    "doubling in settings": (lambda n: settings(doubling(n, "")), 16, 60, "64 MiB of text"),
    "large values": (lambda n: submit(f"a = {'x' * 10**6}\n" + each('+b@ = "$(a)"\n', n)),
                     3, 5000, "64 MiB of text"),
    "large settings": (lambda n: settings(f"a = {'x' * 10**6}\n" + each("b@ = $(a)\n", n)),
                       50, 5000, "64 MiB of text"),
    "$INT": (lambda n: submit(f"a = {burning(17)}\narguments = " + "$INT(a)" * n),
             10, 100_000, "64 MiB of text"),
    "line": (lambda n: submit("a = " + "x" * n), 4 * 2**20 - 4, 2**24, "longer than 4 MiB"),
    "_PARAM_": (lambda n: jdl(f'JobType = "Parametric"; Parameters = {{"{"x" * 100_000}"}}; '
                              f'Arguments = "{"_PARAM_" * n}";'), 30, 500_000, "limit of 4 MiB"),
    "jobs": (lambda n: submit(f"queue {n}"), 1000, 10**11, "at most 10000000 jobs"),
    "splice": (lambda n: dag("SPLICE s f2\n", **chain("SPLICE s f^\n", n, "JOB a n.sub\n")),
               100, 200, "at most 100 deep"),
    "node's name": (lambda n: dag(f"JOB {'a' * n} n.sub\n"), 1024, 10**6, "at most 1024 bytes"),
    "dependencies": (lambda n: dag("SPLICE s f\nJOB a n.sub\n" + "PARENT s CHILD a\n" * n,
                                   f=each("JOB n@ n.sub\n", 2000)),
                     100, 100_000, "at most 20000000 dependencies"),
}

# None passes a limit, and each would reach the cap if its work grew with the square of its size.
LARGE = {
    "unused macros": lambda: submit(each("m@ = 1\n", 200_000)),
    "unknown names": lambda: submit("requirements = " + each("x@ is 1 || ", 100_000) + "true"),
    "quotes in JDL": lambda: jdl('Arguments = "' + '\\\\\\"' * 400_000 + '";'),
    "names that hash alike": lambda: dag("".join(
        f"JOB {i:018b} n.sub\n".replace("0", "ab").replace("1", "bA") for i in range(200_000))),
    "edges beside a join": lambda: dag(
        each("JOB p@ n.sub\nJOB c@ n.sub\nPARENT p@ CHILD c@\n", 200_000)
        + f"PARENT {each('p@ ', 200_000)} CHILD {each('c@ ', 200_000)}\n"),
    "joins that parents share": lambda: dag(
        each("JOB p@ n.sub\nJOB q@ n.sub\nJOB c@ n.sub\nJOB d@ n.sub\n", 150_000)
        + "".join(f"PARENT {each(parents, 150_000)} CHILD {each(children, 150_000)}\n"
                  for parents, children in [("p@ q@ ", "c@ "), ("p@ ", "d@ "), ("q@ ", "c@ d@ ")])),
}


def run_capped(pool, command, files):
    """Its exit status and its stderr."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    pool.dir.mkdir(mode=0o700, exist_ok=True)
    for name, text in files.items():
        ((pool.dir if name == "xpool.conf" else pool.work) / name).write_text(text)
    with (pool.work / "stderr").open("w") as stderr:
        process = pool.spawn(*command, stdout=subprocess.DEVNULL, stderr=stderr, preexec_fn=cap)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert usage.ru_maxrss < MOST_MIB * 1024
    return process.returncode, pool.read("stderr")


@pytest.mark.parametrize("limit", LIMITS)
def test_a_file_works_within_a_limit_and_is_refused_past_it(pool, limit):
    make, within, past, refusal = LIMITS[limit]

    status, stderr = run_capped(pool, *make(within))
    assert status == 0, stderr

    status, stderr = run_capped(pool, *make(past))
    assert status == 1
    assert refusal in stderr.splitlines()[-1]
    assert all("warning" in line for line in stderr.splitlines()[:-1])


@pytest.mark.parametrize("kind", LARGE)
def test_a_large_file_takes_time_in_proportion(pool, kind):
    status, stderr = run_capped(pool, *LARGE[kind]())

    assert status == 0, stderr
    assert len(stderr.splitlines()) <= 100


def test_an_include_that_never_ends_is_refused(pool):
    status, stderr = run_capped(pool, *submit(f"include command : yes '# {'x' * 1000}'"))

    assert status == 1
    assert "the included files are over the limit of 256 MiB in all" in stderr


@pytest.mark.parametrize("command", [["xqueue", "-constraint"], ["xstatus", "-constraint"],
                                     ["xrm", "-constraint"], ["xqueue", "-af"],
                                     ["xqedit", "1", "A"]])
def test_the_refusal_of_a_long_expression_still_names_the_limit(pool, command):
    refusal = pool.run(*command, nested("(", "1", ")", 5000), status=None)

    assert refusal.returncode != 0
    assert "nested" in refusal.stderr


def test_vars_that_multiply_fail_their_node(pool):
    name = "a" * 1000
    pool.write("n.sub", NODE["n.sub"])
    pool.write("j.dag", f'JOB {name} n.sub\nVARS {name} v="{"$(JOB)" * 600_000}"\n')

    pool.run("xdag", "-wait", "j.dag", status=1)

    assert "its VARS are over the limit of 64 MiB" in pool.read("j.dag.dagman.out")


def test_sub_dags_nest_only_so_deep(pool):
    pool.start(MAX_SUBDAG_DEPTH=2)
    for name, text in {**NODE, **chain("SUBDAG EXTERNAL s f^\n", 3, "JOB a n.sub\n")}.items():
        pool.write(name, text)

    pool.run("xdag", "-wait", "f1")
    pool.run("xdag", "-wait", "f0", status=1)

    assert "nest at most 2 deep (MAX_SUBDAG_DEPTH)" in pool.read("f2.dagman.out")
