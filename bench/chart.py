"""Draws xpool between its floors and its peers. Nothing else needs matplotlib."""

import math
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from measure import BenchmarkError, Result
from records import Records
from table import duration

TITLES = {"sweep": "A job of a sweep", "one job": "One job on an idle pool",
          "chain": "A node of a chain"}
# Middle tones on no background, which can be read on a light page and on a dark one.
INK, OURS = "#737d89", "#1f80e0"


class Mark(NamedTuple):
    seconds: float
    label: str
    color: str = INK
    fill: str = "full"


def marks_of(result: Result) -> list[Mark]:
    if result.peer:
        return [Mark(median(result.figures), result.peer)]
    floor = result.baseline_name.replace("`", "")
    return [Mark(median(result.ours), "xpool", OURS),
            Mark(median(result.baseline), f"floor: {floor}", fill="none")]


def draw_panel(axes: Any, title: str, marks: list[Mark]) -> None:
    """Dots, since a bar's length means nothing on a logarithmic scale."""
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11)
    axes.set_yticks(range(len(marks)), [mark.label for mark in marks])
    axes.set_ylim(len(marks) - 0.4, -0.6)
    for row, (mark, label) in enumerate(zip(marks, axes.get_yticklabels())):
        style = {"color": mark.color, "fontweight": "bold" if mark.color == OURS else "normal"}
        label.set(**style)
        axes.plot(mark.seconds, row, "o", color=mark.color, fillstyle=mark.fill, markersize=8)
        axes.annotate(duration(mark.seconds), (mark.seconds, row), (8, 0),
                      textcoords="offset points", va="center", **style)
    axes.grid(axis="x", color=INK, alpha=0.25)
    axes.tick_params(which="both", length=0)
    axes.set_frame_on(False)


def draw_scale(axes: Any, times: list[float]) -> None:
    low, high = min(times) / 1.5, max(times) * 3  # with room for the last figure
    ticks = [10.0 ** power
             for power in range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)]
    axes.set(xscale="log", xlim=(low, high), xlabel="time, on a logarithmic scale; less is better")
    axes.set_xticks(ticks, [duration(tick).replace(".00", "").replace(".0", "") for tick in ticks])
    axes.minorticks_off()


def draw(records: Records, path: Path) -> None:
    """In the format that the file's suffix names."""
    try:
        import matplotlib.figure  # type: ignore[import]
    except ImportError as error:
        raise BenchmarkError("a chart needs matplotlib; see scripts/install-peers") from error
    panels = {title: marks for topic, title in TITLES.items()
              if (marks := sorted(mark for record in records.values() for result in record.results
                                  if result.topic == topic for mark in marks_of(result)))}
    if not panels:
        raise BenchmarkError("nothing to draw: there is no sweep, single job or chain")
    matplotlib.rcParams.update({"svg.hashsalt": "xpool", "svg.fonttype": "none", **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK)})
    heights = [len(marks) + 0.2 for marks in panels.values()]
    figure = matplotlib.figure.Figure((8, 0.5 + sum(0.35 + 0.24 * each for each in heights)),
                                      layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, marks) in zip(column, panels.items()):
        draw_panel(axes, title, marks)
    draw_scale(column[-1], [mark.seconds for marks in panels.values() for mark in marks])
    try:
        figure.savefig(path, transparent=True, metadata={"Date": None})
    except (OSError, ValueError) as error:
        raise BenchmarkError(f"cannot draw {path}: {error}") from error
