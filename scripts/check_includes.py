"""Usage: check_includes.py SRC. Checks who includes whom, as doc/architecture.md lays it down."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include those before it.
LIBRARIES = ["base", "classad", "config", "job", "match", "wire", "store", "plan",
             "client", "transfer", "submit", "flow", "workflow", "forecast"]
# These may include any library, but not each other.
PROGRAMS = ["tools", "web", "supervisor", "matchmaker", "schedd", "startd", "launcher", "agent",
            "steward", "planner", "relay", "fetch", "mpiexec", "mpirank"]
# These link libc alone, but for the launcher's event loop.
BARE = ["base", "launcher", "mpirank"]

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
OTHER_LIBRARIES = re.compile(r"glib|event2/|sqlite3|jansson|pcre2|openssl/|curl/")


def may_include(folder: str, header: str) -> bool:
    other = header.partition("/")[0]
    if (folder, other) == ("launcher", "event2"):
        return True
    if other not in LIBRARIES + PROGRAMS:
        return other != ".." and not (folder in BARE and OTHER_LIBRARIES.match(header))
    if folder in BARE:
        return other in (folder, "base")
    below = LIBRARIES[:LIBRARIES.index(folder)] if folder in LIBRARIES else LIBRARIES
    return other == folder or other in below


def faults(source_dir: Path) -> Iterator[str]:
    for path in sorted(source_dir.glob("*/**/*.[chly]")):
        folder = path.relative_to(source_dir).parts[0]
        if folder not in LIBRARIES + PROGRAMS:
            yield f"{path}: the layout has no folder {folder}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if (include := INCLUDE.match(line)) and not may_include(folder, include[1]):
                yield f"{path}:{number}: {folder} may not include {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
