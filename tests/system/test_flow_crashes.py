"""The schedd is killed inside each kind of controller, and the flow ends as it could have anyway.

XP_FLOW_SEEDS=N runs N seeds, from XP_SEED on.
"""

import os
import random
import time
from collections import Counter

import pytest

from flows import outline, submit
from harness import wait_until
from workflows import kill_schedd, ledger

FIRST_SEED = int(os.environ.get("XP_SEED", 1))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("XP_FLOW_SEEDS", 2)))

WORK = """
echo "$1.$2" >> ledger
until [ -e "open.$1.$2" ]; do sleep 0.02; done
xjob set Square $(($2 * $2)) && [ "$2" != 13 ]
"""
FLOW = """
activity work(part, n) {
    executable = work.sh
    arguments = $(part) $(n)
}

shared trail = {}
shared total = 0

process note(part, n, shared trail, shared total) {
    var done = run work(part, n)
    trail += {strcat(part, ".", n)}
    total += done.Square
    return done.Square
}

process descend(n, shared trail, shared total) {
    if n == 0 { return 0 }
    var below = run descend(n - 1, trail, total)
    var own = run note("process", n, trail, total)
    return below + own
}

block {
    var square = run note("block", 2, trail, total)
    run note("block", square, trail, total)
}
switch total {
    case 19 { run note("switch", 0, trail, total) }
    case 20 { run note("switch", 1, trail, total); run note("switch", 2, trail, total) }
    case 21 { run note("switch", 3, trail, total) }
    default { run note("switch", 4, trail, total) }
}
for n in 1 .. 9 {
    if n == 2 { continue }
    run note("for", n, trail, total)
    if n == 4 { break }
}
var power = 2
while power < 200 { power = run note("while", power, trail, total) }

var winner
par join any {
    winner = run note("par", 1, trail, total)
    run note("par", 2, trail, total)
    run note("par", 13, trail, total)
}
parswitch {
    case power == 256 { run note("parswitch", 1, trail, total) }
    case power == 0 { run note("parswitch", 2, trail, total) }
    case power > 0 {
        run note("parswitch", 3, trail, total)
        run note("parswitch", 4, trail, total)
    }
}
shared found = 0
parfor n in 1 .. 12 width 3 join when found == 4 {
    run note("parfor", n, trail, total)
    found += 1
}
shared tickets = 0
parwhile tickets < 5 width 2 {
    tickets += 1
    run note("parwhile", tickets, trail, total)
}

var code
try {
    run note("try", 13, trail, total)
} catch failure {
    run note("catch", 1, trail, total)
    code = failure.Ad.ExitCode
} finally {
    run note("finally", 1, trail, total)
}
var squares = run descend(3, trail, total)
run work("end", 0)
return [Power = power; Code = code; Squares = squares]
"""
PARTS = ["block", "switch", "for", "while", "par", "parswitch", "parfor", "parwhile", "try",
         "catch", "finally", "process"]


def part_of(call):
    return call.split(".")[0]


def disturb(pool, chance):
    """Lets calls end one by one, with a kill in each part and more at random moments."""
    opened, struck = set(), set()
    while "end.0" not in opened:
        waiting = wait_until(lambda: sorted(set(ledger(pool)) - opened), "a further call")
        call = chance.choice(waiting)
        if part_of(call) not in struck:
            struck.add(part_of(call))
            kill_schedd(pool)
            if chance.random() < 0.5:  # else its job may end while the schedd is down
                pool.run("xqueue")
        opened.add(pool.write(f"open.{call}", "").name.removeprefix("open."))
        if chance.random() < 0.25:
            time.sleep(chance.random() * 0.05)
            kill_schedd(pool)
    return struck


@pytest.mark.parametrize("seed", SEEDS)
def test_kills_inside_controllers_leave_an_outcome_of_an_undisturbed_run(pool, seed):
    pool.script("work.sh", WORK)
    pool.write("a.flow", FLOW)
    pool.start(NUM_CPUS=4)
    workflow = submit(pool)
    assert disturb(pool, random.Random(seed)) == {*PARTS, "end"}
    pool.wait(workflow)

    status = outline(pool)
    assert status["result"] == {"Power": 256, "Code": 1, "Squares": 14}
    values = status["variables"]
    trail = values["trail"]
    assert trail == sorted(trail, key=lambda call: PARTS.index(part_of(call)))
    of = {part: [int(call.split(".")[1]) for call in trail if part_of(call) == part]
          for part in PARTS}
    assert [of[part] for part in PARTS[:4] + PARTS[8:]] == [
        [2, 4], [1, 2], [1, 3, 4], [2, 4, 16], [], [1], [1], [1, 2, 3]]
    assert (of["par"], values.get("winner")) in (([1], 1), ([2], None))
    assert of["parswitch"] in ([1, 3, 4], [3, 1, 4], [3, 4, 1])
    assert len(set(of["parfor"])) == len(of["parfor"]) == values["found"] == 4
    assert all(n <= ended + 3 for ended, n in enumerate(of["parfor"]))
    assert sorted(of["parwhile"]) == [1, 2, 3, 4, 5] and values["tickets"] == 5
    assert all(n <= ended + 2 for ended, n in enumerate(of["parwhile"]))
    assert values["total"] == sum(n * n for numbers in of.values() for n in numbers)
    assert set(Counter(ledger(pool)).values()) == {1} and not pool.queue()
