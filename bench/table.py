"""Results as one Markdown table."""

from statistics import median

from measure import Result
from records import Records

HEADINGS = "Work", "xpool", "Baseline", "Ratio (range)", "Aim", "Result", "Peers"


def number(value: float) -> str:
    """To three digits, and never with an exponent."""
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{float(mantissa) * 10 ** int(exponent):,.{max(0, 2 - int(exponent))}f}"


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= 0.9995 * size:
            return f"{number(seconds / size)} {unit}"
    return f"{number(seconds * 1e9)} ns"


def with_range(values: list[float], unit: str) -> str:
    middle = f"{number(median(values))} {unit}".rstrip()
    low, high = number(min(values)), number(max(values))
    return middle if low == high else f"{middle} ({low} to {high})"


def cells(result: Result) -> list[str]:
    if result.ours:
        per = f" a {result.per}" if result.per else ""
        measured = [duration(median(result.ours)) + per,
                    f"{result.baseline_name}: {duration(median(result.baseline))}",
                    with_range(result.figures, "")]
    else:
        measured = [with_range(result.figures, result.unit), "", ""]
    if result.at_most is None:
        return [result.work, *measured, "", ""]
    return [result.work, *measured, f"≤ {result.at_most:,g} {result.unit}".rstrip(),
            "met" if median(result.figures) <= result.at_most else "**missed**"]


def beside(topic: str, peers: list[Result]) -> str:
    """What the peers measured for the same work."""
    def figure(result: Result) -> str:
        middle = median(result.figures)
        return duration(middle) if result.unit == "s" else f"{number(middle)} {result.unit}"

    return "; ".join(f"{each.peer}: {figure(each)}" + f" ({each.size})" * bool(each.size)
                     for each in peers if each.topic == topic)


def line(texts: list[str]) -> str:
    return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"


def notes(records: Records) -> list[str]:
    machines = dict.fromkeys(each.machine for each in records.values() if each.results)
    return [*(f"Measured on {machine}." for machine in machines),
            *(f"Skipped {name}: {each.skipped}." for name, each in records.items() if each.skipped),
            *(f"Failed {name}: {each.failure}" for name, each in records.items() if each.failure)]


def markdown(records: Records) -> str:
    results = [result for record in records.values() for result in record.results]
    ours = [each for each in results if not each.peer]
    peers = [each for each in results if each.peer]
    rows = [[*cells(each), beside(each.topic, peers)] for each in ours]
    rows += [[topic, *[""] * (len(HEADINGS) - 2), beside(topic, peers)]
             for topic in dict.fromkeys(each.topic for each in peers)
             if all(each.topic != topic for each in ours)]
    return "\n".join([line([*HEADINGS]), "|---" * len(HEADINGS) + "|", *map(line, rows), "",
                      *notes(records)])
