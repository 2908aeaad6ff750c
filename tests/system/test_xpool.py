from harness import COMPLETED, IDLE, RUNNING, TIMEOUT, is_alive, wait_until


def test_a_stopped_pool_says_so(pool):
    assert "is not running; 'xpool start'" in pool.run("xpool", "status", status=1).stderr
    assert pool.json("xpool", "status", status=1) == []
    assert "is not running" in pool.run("xpool", "stop").stdout


def test_start_is_harmless_twice_and_stop_leaves_nothing(pool):
    assert "has started" in pool.run("xpool", "start").stdout
    daemons = pool.daemons()
    assert {"supervisor", "matchmaker", "schedd", "startd"} <= daemons.keys()
    assert all(is_alive(pid) for pid in daemons.values())
    assert "already running" in pool.run("xpool", "start").stdout
    rows = [line.split() for line in pool.run("xpool", "status").stdout.splitlines()[1:]]
    assert {row[0]: int(row[1]) for row in rows} == daemons

    assert "has stopped" in pool.run("xpool", "stop").stdout
    assert pool.processes() == {}


def cpus(pool):
    return pool.json("xstatus")[0]["TotalCpus"]


def test_settings_apply_at_once_and_are_kept(pool):
    assert cpus(pool.start(NUM_CPUS=3)) == 3
    assert "new settings" in pool.run("xpool", "start", "-set", "NUM_CPUS=5").stdout
    assert cpus(pool) == 5
    pool.stop()
    assert cpus(pool.start()) == 5


def test_one_wrong_setting_stores_none_and_starts_nothing(pool):
    refusal = pool.run("xpool", "start", "-set", "SITE=lab", "-set", "NUM_CPUS=many", status=1)
    assert "NUM_CPUS" in refusal.stderr
    assert pool.run("xconfig", "SITE", status=None).stdout != "lab\n"
    assert pool.daemons() == {}


def test_restart_starts_a_stopped_pool(pool):
    assert "has started" in pool.run("xpool", "restart").stdout
    assert "schedd" in pool.daemons()


def test_restart_replaces_daemons_while_jobs_run_on(pool):
    cluster = pool.submit_gated()
    pool.wait_for_status(cluster, RUNNING)
    before = pool.daemons()
    pool.run("xpool", "restart")
    after = pool.daemons()
    assert all(after[name] != before[name] for name in ("matchmaker", "schedd", "startd"))
    pool.open_gate()
    pool.wait(cluster)
    assert [job["NumJobStarts"] for job in pool.history()] == [1]


def test_stop_puts_running_jobs_back(pool):
    pool.wait_for_status(pool.submit_gated(), RUNNING)
    pool.stop()
    assert pool.processes() == {}
    assert [job["JobStatus"] for job in pool.start(NUM_CPUS=0).queue()] == [IDLE]


def test_a_peaceful_stop_lets_jobs_finish(pool):
    pool.wait_for_status(pool.submit_gated(), RUNNING)
    logged = pool.logs()["supervisor.log"]
    stop = pool.spawn("xpool", "stop", "-peaceful")
    wait_until(lambda: pool.logs()["supervisor.log"] != logged, "the stop to begin")
    pool.open_gate()
    assert stop.wait(TIMEOUT) == 0
    assert pool.processes() == {}
    assert [job["JobStatus"] for job in pool.start(NUM_CPUS=0).history()] == [COMPLETED]


def test_starting_and_restarting_warn_of_a_misspelt_setting(pool):
    for words in ["start", "-set", "memroy=5"], ["restart"], ["start"]:
        assert "memroy is not a setting (did you mean MEMORY?)" in pool.run("xpool", *words).stderr
