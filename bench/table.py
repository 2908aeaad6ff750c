"""Results as one Markdown table."""

from statistics import median

from measure import Result
from records import Records

HEADINGS = "Work", "xpool", "Baseline", "Ratio (range)", "Aim", "Result"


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


def line(texts: list[str]) -> str:
    return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"


def notes(records: Records) -> list[str]:
    machines = dict.fromkeys(each.machine for each in records.values() if each.results)
    said = [f"Measured on {machine}." for machine in machines]
    if skipped := [name for name, each in records.items() if not each.results and not each.failure]:
        said.append(f"Skipped: {', '.join(skipped)}.")
    return said + [f"Failed: {name}: {each.failure}" for name, each in records.items()
                   if each.failure]


def markdown(records: Records) -> str:
    rows = [line(cells(result)) for each in records.values() for result in each.results]
    return "\n".join([line([*HEADINGS]), "|---" * len(HEADINGS) + "|", *rows, "", *notes(records)])
