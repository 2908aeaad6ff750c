"""The checks that end every test can fail."""

import subprocess

from harness import Pool


def test_a_process_left_behind_is_reported_and_ended(tmp_path):
    pool = Pool(tmp_path / "pool", tmp_path / "work")
    with subprocess.Popen(["sleep", "600"], env=pool.env) as stray:
        faults = pool.kill_leftovers(patience=0)
    assert len(faults) == 1 and f"process {stray.pid} was left behind" in faults[0]


def test_a_sanitizer_report_in_a_log_is_reported(tmp_path):
    pool = Pool(tmp_path / "pool", tmp_path / "work")
    pool.write("../pool/log/schedd.log", "==7==ERROR: LeakSanitizer: detected memory leaks\n")
    assert pool.close() == ["schedd.log has a sanitizer's report"]
