"""The databases in stored/: what a build of each schema version left when its host crashed.

After a change of a schema, add the new version's with

    XP_BUILD_DIR=build python3 tests/system/stored.py

A dump that is there is never changed.
"""

import contextlib
import os
import shutil
import signal
import sqlite3
import tempfile
from pathlib import Path

from harness import BUILD_DIR, HELD, LOOPBACK, RUNNING, USER, Pool, wait_until

FOLDER = Path(__file__).with_name("stored")
# Blobs hold paths behind their lengths, so each stand-in is as long as this.
HOME = "/tmp/xpool-stored-00000000"
SETTINGS = {"MACHINE_NAME": "stored", "UID_DOMAIN": "stored", "FILESYSTEM_DOMAIN": "stored",
            "NETWORK_INTERFACE": LOOPBACK, "NUM_CPUS": 3, "MEMORY": 4096}
JOB = "executable = note.sh\nrequirements = Arch =!= undefined\n"
MANAGED = ["xmpiexec", "-managed", "-n", "2", "-rescue", "rescue.db", "./rank.sh"]

# It is stored while three calls are held: in a catch, in a process, and in a plain branch.
FLOW = """\
activity note(word, held = false) from "node.sub"
process hold(word, shared seen) { run note(word, true); seen += {word}; return -1 }
activity fail() {
    executable = /bin/false
    requirements = Arch =!= undefined
}
shared seen = {}
shared sum = 0
parfor item in {"plain", "catch", "early", "process", "late"} width 3 join when sum > 9 {
    switch item {
        case "catch" { try { run fail() } catch e { run note(item, true); sum += e.Ad.ExitCode } }
        case "process" { sum += run hold(item, seen) }
        default { for i in 1..2 { run note(item, item == "plain" && i == 2); sum += i } }
    }
    seen += {item}
}
return {sum, size(seen)}
"""


def new_home():
    return Path(tempfile.mkdtemp(prefix="xpool-stored-", dir="/tmp"))


def write_files(pool):
    pool.script("note.sh", 'case $1 in wait*) until [ -e gate ]; do sleep 0.05; done;; esac\n'
                           'echo "$*" >> ran; [ "$1" != fail ]')
    pool.script("rank.sh", 'rank=$OMPI_COMM_WORLD_RANK; echo $rank >> ranks\n'
                           '[ $rank = 0 ] || [ -e gate ] || { sleep 1; kill -9 $$; }')
    pool.write("node.sub", JOB + "arguments = node $(word)\nhold = $(held:false)\nqueue\n")
    pool.write("flow.dag", "".join(f'JOB {name} node.sub\nVARS {name} word="{name}"\n'
                                   for name in "ABC")
               + 'VARS B held="true"\nSCRIPT POST C note.sh post $JOB $RETURN\nRETRY C 2\n'
                 "PARENT A CHILD B\nPARENT B CHILD C\n")


def use(pool, node):
    """Leave something of each kind in each database."""
    pool.start(**SETTINGS)
    pool.wait(pool.submit(JOB + "batch_name = ended\nqueue arguments in (fine fail)"))
    pool.write("later/log", "")
    pool.submit(JOB + "arguments = sweep $(Process)\nlog = later/log\nhold = true\nqueue 4")
    shutil.rmtree(pool.work / "later")
    pool.run("xrm", "2.0")
    pool.run("xqedit", "2.3", "Edited", "true")
    pool.run("xdag", "flow.dag")
    wait_until(lambda: pool.queue("-constraint", f'DAGNodeName == "B" && JobStatus == {HELD}'))
    pool.run(*MANAGED, status=None)
    pool.run("xuserprio", "-setfactor", "someone", 7000)
    node.join(pool.invite("-role", "both"), **{**SETTINGS, "MACHINE_NAME": "node", "NUM_CPUS": 0})
    pool.wait_for_status(pool.submit(JOB + "arguments = wait alone\nqueue"), RUNNING)
    gang = JOB + "universe = parallel\nmachine_count = 2\narguments = wait $(Node)\nqueue"
    pool.wait_for_status(pool.submit(gang), RUNNING)
    pool.run("xpool", "restart")


def use_flow(pool):
    pool.start(**SETTINGS)
    pool.write("loops.flow", FLOW)
    pool.run("xdag", "loops.flow")
    wait_until(lambda: len(pool.queue("-constraint", f"JobStatus == {HELD}")) == 3)
    pool.stop()


def version_of(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def rewrite(db, home, old_home, user, old_user, uid):
    """Move a database to another folder and user."""
    words = {old_home: home, f'"{old_user}"': f'"{user}"', f'"{old_user}@': f'"{user}@'}

    def moved(value):
        if isinstance(value, bytes):
            return value.replace(old_home.encode(), home.encode())
        if value in (old_user, f"{old_user}@stored"):
            return value.replace(old_user, user)
        for old, new in words.items() if isinstance(value, str) else ():
            value = value.replace(old, new)
        return value

    db.create_function("moved", 1, moved)
    for table, in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        for _, column, *_ in db.execute(f"PRAGMA table_info({table})").fetchall():
            db.execute(f'UPDATE {table} SET "{column}" = '
                       + (str(uid) if column == "uid" else f'moved("{column}")'))
    db.commit()


def dump(path, home, kind):
    target = FOLDER / f"{kind}-{version_of(path)}.sql"
    with contextlib.closing(sqlite3.connect(path)) as db:
        rewrite(db, HOME, str(home), "ann", USER, 1000)
        lines = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
                 for name in ("application_id", "user_version")] + list(db.iterdump())
    if not target.exists():
        target.write_text("\n".join(lines) + "\n")


def load(source, path, home):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(source.read_text())
        rewrite(db, str(home), HOME, USER, "ann", os.getuid())


def main():
    home = new_home()
    pool, node, flows = (Pool(home / name, home / "work") for name in ("pool", "node", "flows"))
    for each in pool, node, flows:
        each.env = {"XPOOL_DIR": str(each.dir), "PATH": f"{home}/bin:/usr/bin:/bin"}
    for name in "bin", "libexec":
        shutil.copytree(BUILD_DIR / name, home / name, symlinks=True)
    try:
        write_files(pool)
        use_flow(flows)
        (pool.work / "ran").unlink()
        use(pool, node)
    finally:
        flows.stop()
        node.stop()
        pool.signal_all(signal.SIGSTOP)
        pool.kill_leftovers(patience=0)
    wait_until(lambda: not pool.processes())
    for path in *pool.dir.glob("spool/*.db"), pool.work / "rescue.db":
        dump(path, home, path.stem)
    dump(flows.dir / "spool/queue.db", home, "flow")
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
