"""The benchmark of moving a job's input."""

import os
from pathlib import Path

from measure import Setup, alternate, expect, report_figure, report_ratio, started_pool, wait_for
from tls_server import served


def write_noise(path: Path, megabytes: int) -> None:
    block = os.urandom(1_000_000)
    with path.open("wb") as file:
        for _ in range(megabytes):
            file.write(block)


def large_input(setup: Setup) -> None:
    """How long an input takes to reach another host, against curl over TLS."""
    megabytes = setup.scaled(2000)
    print(f"  {megabytes} MB over loopback, never from the cache, against: curl -o FILE URL")

    with started_pool(setup, NUM_CPUS=0, NETWORK_INTERFACE="127.0.0.1") as head, \
            started_pool(setup, head.run("xpool", "invite"), FILESYSTEM_DOMAIN="far") as node:
        data, copy = head.work / "data", head.work / "copy"
        write_noise(data, megabytes)
        (head.work / "size.sub").write_text(
            "shell = wc -c < data\ntransfer_input_files = data\noutput = size\nqueue\n")

        def settle() -> None:
            """Neither side should pay for the files that the other left."""
            copy.unlink(missing_ok=True)
            wait_for(lambda: not any((node.work / "pool/execute").iterdir()))
            for path in (node.work / "pool/cache").rglob("*"):
                if path.is_file():
                    path.unlink()
            os.sync()

        def job() -> float:
            settle()
            data.touch()
            seconds = head.time("xsubmit", "-wait", "size.sub")[0]
            expect("bytes in the sandbox", int((head.work / "size").read_text()), megabytes * 10**6)
            return seconds

        def curl() -> float:
            settle()
            seconds = head.time("curl", "-sS", "--noproxy", "*", "--cacert", str(pem), "-o", "copy",
                                url)[0]
            expect("bytes from curl", copy.stat().st_size, megabytes * 10**6)
            return seconds

        with served(data) as (url, pem):
            timings = alternate(setup, {"curl": curl, "xpool": job})
        peak_mb = max(*head.peak_memory_mb().values(), *node.peak_memory_mb().values())
    report_ratio(setup, f"an input of {megabytes:,} MB to a sandbox on another host",
                 timings["xpool"], "`curl` over TLS", timings["curl"], 2)
    report_figure(setup, "the largest daemon meanwhile", [peak_mb], "MB", 64)
