"""Made-up ads of a campus pool and of its jobs, each on one line."""

import random
from collections.abc import Iterator

SITES = [f"site{number}" for number in range(8)]
SOFTWARE = ["blast", "gromacs", "julia", "matlab", "python", "root"]

START = "(LoadAvg - CondorLoadAvg) <= 0.3 && KeyboardIdle > 15 * 60"
SAME_ON_ALL = {
    "MyType": '"Machine"', "TargetType": '"Job"', "SlotID": 1, "SlotType": '"Partitionable"',
    "PartitionableSlot": "true", "State": '"Unclaimed"', "Activity": '"Idle"', "OpSys": '"LINUX"',
    "OpSysLegacy": '"LINUX"', "UidDomain": '"lab.example.org"', "HasJobDeferral": "true",
    "HasFileTransferPluginMethods": '"file,ftp,http,https"', "HasMPI": "true", "HasVM": "false",
    "HasReconnect": "true", "CanHibernate": "false", "IsWakeAble": "false", "CurrentRank": 0.0,
    "NumDynamicSlots": 0, "MaxJobRetirementTime": 0, "JobStarts": 0, "TotalSlots": 1,
    "CondorLoadAvg": 0.0, "TotalCondorLoadAvg": 0.0, "Rank": 0, "Requirements": "Start",
}


def text_of(ad: dict[str, object]) -> str:
    return "[ " + "; ".join(f"{name} = {value}" for name, value in ad.items()) + " ]"


def machine(number: int, dice: random.Random) -> dict[str, object]:
    def chance(odds: float) -> str:
        return str(dice.random() < odds).lower()

    site, release = dice.choice(SITES), dice.choice([8, 9, 9, 10])
    host = f"node{number}.{site}.example.org"
    cpus = dice.choice([2, 4, 8, 8, 16, 32, 64])
    memory = cpus * dice.choice([2048, 4096, 8192]) - dice.randrange(500)
    disk = dice.randrange(20_000_000, 2_000_000_000)
    load = round(dice.expovariate(9), 2)
    idle = dice.randrange(20_000)
    since = 1_700_000_000 + dice.randrange(1_000_000)
    start = dice.choice([START, START, START, f"{START} && TARGET.RequestMemory <= 16384"])
    return {
        **SAME_ON_ALL, "Name": f'"slot1@{host}"', "Machine": f'"{host}"', "Site": f'"{site}"',
        "FileSystemDomain": f'"{site}.example.org"', "Rack": dice.randrange(40), "Start": start,
        "MyAddress": f'"<10.{number >> 16}.{number >> 8 & 255}.{number & 255}:9618>"',
        "Arch": dice.choices(['"X86_64"', '"aarch64"'], [49, 1])[0], "OpSysName": '"AlmaLinux"',
        "OpSysMajorVer": release, "OpSysAndVer": f'"AlmaLinux{release}"',
        "OpSysVer": release * 100 + dice.randrange(7),
        "KernelVersion": f'"5.14.{dice.randrange(500)}"', "CpuFamily": dice.choice([6, 23, 25]),
        "CpuModelNumber": dice.randrange(200), "CpuCacheSize": dice.choice([512, 1024, 32768]),
        "Cpus": cpus, "TotalCpus": cpus, "TotalSlotCpus": cpus, "DetectedCpus": cpus,
        "Memory": memory, "TotalMemory": memory, "TotalSlotMemory": memory,
        "DetectedMemory": memory, "VirtualMemory": memory * 2048,
        "Disk": disk, "TotalDisk": disk, "TotalSlotDisk": disk,
        "Mips": dice.randrange(10_000, 40_000), "KFlops": dice.randrange(1_000_000, 4_000_000),
        "LoadAvg": load, "TotalLoadAvg": load, "KeyboardIdle": idle, "ConsoleIdle": idle,
        "ClockDay": 2, "ClockMin": 600 + dice.randrange(5), "DaemonStartTime": since,
        "EnteredCurrentState": since + 5, "EnteredCurrentActivity": since + 5,
        "LastBenchmark": since + 30, "UpdateSequenceNumber": dice.randrange(5000),
        "HasFileTransfer": chance(0.95), "HasSingularity": chance(0.75), "HasDocker": chance(0.3),
        "HasJava": chance(0.6), "HasAVX2": chance(0.85), "HasSSD": chance(0.5),
        "NetworkMbps": dice.choice([1000, 10_000, 25_000]),
        "Software": "{" + ", ".join(f'"{name}"' for name in dice.sample(SOFTWARE, 4)) + "}",
    }


def job_class(dice: random.Random) -> dict[str, object]:
    """Its Requirements are one clause of the user's, and the five that a submit adds."""
    site = dice.choice(SITES)
    own = dice.choice([
        f"TARGET.KFlops > {dice.randrange(1_200_000, 2_600_000)}",
        f'TARGET.Site != "{site}" && TARGET.OpSysMajorVer >= 9',
        f"TARGET.HasSingularity && TARGET.Mips >= {dice.randrange(10_000, 18_000)}",
        f"TARGET.NetworkMbps >= 10000 || TARGET.Rack == {dice.randrange(40)}",
        f"TARGET.HasAVX2 =?= true && TARGET.TotalMemory > {dice.randrange(8000, 30_000)}",
        f'member("{dice.choice(SOFTWARE)}", TARGET.Software)',
    ])
    return {
        "Requirements": f'({own}) && (TARGET.Arch == "X86_64") && (TARGET.OpSys == "LINUX") && '
                        "(TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory) && "
                        "((TARGET.FileSystemDomain == MY.FileSystemDomain) || "
                        "(TARGET.HasFileTransfer))",
        "Rank": dice.choice([
            "0.0", "TARGET.KFlops", "TARGET.Memory", "RequestCpus - TARGET.Cpus",
            f'TARGET.Mips + 20000 * (TARGET.Site == "{site}")',
            "ifThenElse(TARGET.HasSSD, 2, 1) * TARGET.KFlops / (1 + TARGET.LoadAvg)",
        ]),
        "RequestCpus": dice.choice([1, 1, 1, 2, 4]), "RequestMemory": 128 * dice.randrange(4, 64),
        "RequestDisk": "DiskUsage", "DiskUsage": dice.randrange(100_000, 20_000_000),
        "FileSystemDomain": f'"{dice.choice(SITES)}.example.org"', "JobLeaseDuration": 2400,
    }


def machines(count: int) -> Iterator[str]:
    dice = random.Random(1)
    return (text_of(machine(number, dice)) for number in range(count))


def job_classes(count: int) -> Iterator[str]:
    dice = random.Random(2)
    return (text_of(job_class(dice)) for _ in range(count))
