"""Gathers the fuzzers' seeds and dictionaries from the project's tests, examples, docs and source.

    seeds.py FOLDER NAME...

writes FOLDER/NAME/seeds/* and FOLDER/NAME/dictionary for each harness that is named.
"""
import ast
import functools
import hashlib
import json
import pathlib
import re
import sys

TOP = pathlib.Path(__file__).resolve().parents[2]
LARGEST_SEED = 32 << 10
C_STRING = r'"((?:[^"\\\n]|\\.)*)"'


def files(*patterns):
    return [path for pattern in patterns for path in sorted(TOP.glob(pattern)) if path.is_file()]


def text_of(path):
    return path.read_text(errors="surrogateescape")


def cases(kind):
    for path in files(f"tests/conformance/{kind}*.jsonl"):
        yield from map(json.loads, text_of(path).splitlines())


def c_strings(*patterns):
    """Those that follow each other are one, as for the compiler."""
    for path in files(*patterns):
        source = re.sub(r"^#include.*|'\\?\"'", "", text_of(path), flags=re.M)
        for run in re.finditer(rf"(?:{C_STRING}\s*)+", source):
            escaped = "".join(re.findall(C_STRING, run[0])).replace("\\?", "?")
            text = escaped.encode().decode("unicode_escape", "ignore").encode("latin-1", "ignore")
            yield text.decode(errors="surrogateescape")


@functools.cache
def prose():
    """The system tests' strings, and the docs' examples."""
    found = [node.value for path in files("tests/system/test_*.py")
             for node in ast.walk(ast.parse(text_of(path)))
             if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    for path in files("doc/*.md"):
        found += re.findall(r"^```\w*\n(.*?)^```", text_of(path), re.M | re.S)
        found += re.findall(r"(?:^    .*\n)+", text_of(path), re.M)
    return found


def matching(pattern, texts):
    return [text for text in texts if re.search(pattern, text, re.M)]


def bundle(named, first):
    """As fuzz_write_files() takes them."""
    others = "".join(f"\n=== {name}\n{text}" for name, text in named.items() if name != first)
    return (named.get(first, "") + others).replace("$DIR", "/work")


def bundles(kind, first):
    yield from (bundle(case["files"], first) for case in cases(kind))
    for path in files(f"share/examples/*/*.{first.split('.')[1]}"):
        yield bundle({other.name: text_of(other)[:2000] for other in sorted(path.parent.iterdir())
                      if other.is_file() and other.suffix != ".c"}, path.name)


def classad_seeds():
    for case in cases("classad"):
        yield from (case[key] for key in ("expr", "text", "job") if key in case)
    yield from c_strings("tests/unit/classad/test_p*.c")
    yield from matching(r"^\s*[\[{].*[=:]", prose())


def match_seeds():
    for case in cases("classad"):
        if "job" in case:
            yield f"{case['job']}\n{case['machine']}"
        elif "expr" in case and "\n" not in case["expr"]:
            own = case.get("my", "[]").strip()[1:]
            yield f"[ Rank = {case['expr']}; {own}\n{case.get('target', '[ Cpus = 1 ]')}"
    ads = matching(r"\A\[.*\]\Z", c_strings("tests/unit/match/*.c"))
    yield from map("\n".join, zip(ads, ads[1:]))


def submit_seeds():
    yield from bundles("submit", "job.sub")
    yield from matching(r"^\s*queue\b", [*c_strings("tests/unit/submit/*.c"), *prose()])


def jdl_seeds():
    yield from bundles("jdl", "job.jdl")
    yield from matching(r"(?i)^\W*(Executable|Type) *= *\"", prose())


def dag_seeds():
    yield from bundles("dag", "flow.dag")
    yield from matching(r"^\s*(JOB|SUBDAG|SPLICE) |(?i:type *= *\"dag\")", prose())
    yield from matching(r"(?s)JOB .*ESTIMATE ", c_strings("tests/unit/forecast/test_*.c"))
    yield from (bundle(case["files"], "job.jdl") for case in cases("jdl")
                if '"dag"' in case["files"].get("job.jdl", "").lower())


def flow_seeds():
    yield from map(text_of, files("share/examples/*/*.flow"))
    texts = [*c_strings("tests/unit/flow/test_*.c"), *prose()]
    yield from matching(r"^\s*(activity|catalogue|process|var|shared|par\w*|try) .*[{=]", texts)


def settings_seeds():
    yield from map(text_of, files("share/**/*.conf"))
    yield from c_strings("tests/unit/config/*.c")
    yield from matching(r"^\s*[A-Z_]{4,} *=", prose())


def graph_seeds():
    yield from matching('"tasks"', prose())
    for text in matching("tasks|workflow", c_strings("tests/unit/plan/*.c")):
        yield text.replace("'", '"')


def frame_seeds():
    """One of each type that the daemons' scripts have."""
    frames = [line.split("\t", 2)[2] for path in files("tests/fuzz/inputs/*/*")
              for line in matching(r"^(send|also)\t\w+\t", text_of(path).splitlines())]
    return {frame.split("\t")[0]: frame for frame in frames}.values()


def managers_seeds():
    """For each kind of post, a run that bends one, and a run that makes one up."""
    for kind in range(60):
        start = f"{kind * 37 % 512} {kind}\nstep\t{kind}\nupset\t{kind}\t{kind // 5}\n"
        yield f"{start}bend\t{kind}\t{kind % 3}\t{kind % 4}\t1\n"
        yield f"{start}post\t{kind}\t0\t{kind}\t1\t0\t0\t0\t1\t0\t0\t'\t0\t0\t0\t0\n"


def token_seeds():
    yield from c_strings("tests/unit/relay/test_token.c", "tests/unit/job/*.c",
                         "tests/unit/submit/test_size_text.c", "tests/unit/startd/test_assets.c")


# For each harness: what gathers its seeds, and the folders whose strings are its dictionary. Any
# harness also gets the files of tests/fuzz/inputs/NAME.
HARNESSES = {
    "classad": (classad_seeds, "classad"),
    "match": (match_seeds, "classad match"),
    "submit": (submit_seeds, "submit config"),
    "jdl": (jdl_seeds, "submit"),
    "dag": (dag_seeds, "workflow steward"),
    "flow": (flow_seeds, "flow/language"),
    "settings": (settings_seeds, "config"),
    "graph": (graph_seeds, "plan"),
    "token": (token_seeds, "job"),
    "frame": (frame_seeds, ""),
    "schedd": (list, "schedd job match flow/language"),
    "matchmaker": (list, "matchmaker match"),
    "startd": (list, "startd job match transfer"),
    "relay": (list, ""),
    "sandbox": (list, "transfer"),
    "global": (list, "mpiexec job"),
    "managers": (managers_seeds, ""),
}


def dictionary(folders):
    sources = [f"src/{folder}/*.[chly]" for folder in folders.split()]
    words = {word for word in c_strings(*sources) if re.fullmatch(r"[!#$&-\[\]-~]{2,40}", word)}
    return "".join(f'"{word}"\n' for word in sorted(words | {"\\x09"}))


def write(folder, name):
    gather, folders = HARNESSES[name]
    (folder / "seeds").mkdir(parents=True)
    (folder / "dictionary").write_text(dictionary(folders))
    for text in [*gather(), *map(text_of, files(f"tests/fuzz/inputs/{name}/*"))]:
        seed = text.encode(errors="surrogateescape")
        if len(seed) <= LARGEST_SEED:
            (folder / "seeds" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    for harness in sys.argv[2:]:
        write(pathlib.Path(sys.argv[1]) / harness, harness)
