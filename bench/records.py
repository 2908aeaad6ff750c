"""What benchmarks have found, kept in a JSON file so that a long run can be made in parts."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from measure import BenchmarkError, Result


@dataclass
class Record:
    """One run of one benchmark."""

    machine: str
    results: list[Result]
    failure: str = ""
    skipped: str = ""  # why


Records = dict[str, Record]  # by the benchmark's name


def load(path: Path) -> Records:
    try:
        return {name: Record(results=[Result(**row) for row in each.pop("results")], **each)
                for name, each in json.loads(path.read_text()).items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise BenchmarkError(f"cannot read results from {path}: {error}") from error


def save(path: Path, records: Records) -> None:
    """A record replaces that of the same benchmark, unless it has no rows to put there."""
    saved = load(path) if path.exists() else {}
    for name, record in records.items():
        if record.results or name not in saved or not saved[name].results:
            saved[name] = record
    draft = path.with_name(f"{path.name}.new")
    try:
        draft.write_text(json.dumps({name: asdict(each) for name, each in saved.items()}, indent=1))
        draft.replace(path)
    except OSError as error:
        raise BenchmarkError(f"cannot write {path}: {error.strerror}") from error
