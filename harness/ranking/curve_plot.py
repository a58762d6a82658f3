"""Learning curves as a Vega-Lite chart, for the board and for files. Names enter only as data."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..metrics import Metric
from ..result import Result
from ..task import AnyTask
from .curves import Curve, label_of, shows_runs
from .output_file import write_output

Spec = dict[str, Any]
_FORMATS = (".svg", ".png", ".pdf")


def curve_chart(
    task: AnyTask, curves: Sequence[Curve], metric: Metric
) -> tuple[list[dict[str, Any]], Spec]:
    """The chart's points, and its specification."""
    by_runs = shows_runs(curves)
    points: list[dict[str, Any]] = [
        {"entry": label_of(curve), "budget": size, "score": score}
        | dict(zip(("low", "high"), _spread(point, metric, score, by_runs), strict=True))
        for curve in curves
        for size, point in curve.budgets.items()
        if (score := point.metrics[metric.name]) is not None
    ]
    if not points:
        raise InputError(f"{metric.label} is undefined at every budget.")
    lowest, highest = min(p["low"] for p in points), max(p["high"] for p in points)
    is_wide = not metric.higher_is_better and 0 < 10 * lowest < highest
    spread = "sd of runs" if by_runs else "95% interval"
    bars = f" (bars: {spread})" if any(p["low"] < p["high"] for p in points) else ""
    y = {
        "type": "quantitative",
        "title": f"{metric.label}, %{bars}",
        "scale": {"type": "log"} if is_wide else {"zero": False},
    }
    labels = list(dict.fromkeys(point["entry"] for point in points))
    legend = {"title": None, "orient": "bottom", "labelLimit": 420, "direction": "vertical"}
    entry = {"field": "entry", "type": "nominal", "scale": {"domain": labels}, "legend": legend}
    tips = [{"field": "entry"}, {"field": "budget"}, {"field": "score", "format": ".3f"}]
    dots = {"type": "point", "filled": True, "size": 70, "opacity": 1}
    return points, {
        "height": 420 + 24 * len(curves),
        "encoding": {"x": _budget_axis(task, {p["budget"] for p in points}), "color": entry},
        "layer": [
            {"mark": "rule", "encoding": {"y": {"field": "low", **y}, "y2": {"field": "high"}}},
            {"mark": "line", "encoding": {"y": {"field": "score", **y}}},
            {
                "mark": dots,
                "encoding": {"y": {"field": "score", **y}, "shape": entry, "tooltip": tips},
            },
        ],
    }


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: give --plot a file that ends in {', '.join(_FORMATS)}.")


def save_plot(path: Path, task: AnyTask, curves: Sequence[Curve], metric: Metric) -> None:
    import vl_convert

    check_plot_path(path)
    points, spec = curve_chart(task, curves, metric)
    spec |= {"data": {"values": points}, "width": 520, "height": 340}
    drawers: dict[str, Callable[[], bytes]] = {
        ".svg": lambda: vl_convert.vegalite_to_svg(spec).encode(),
        ".png": lambda: vl_convert.vegalite_to_png(spec, scale=2),
        ".pdf": lambda: vl_convert.vegalite_to_pdf(spec),
    }
    write_output(path, drawers[path.suffix.lower()](), "--plot")


def _spread(point: Result, metric: Metric, score: float, by_runs: bool) -> tuple[float, float]:
    if by_runs:
        sd = point.run_sd[metric.name] or 0.0
        return max(score - sd, 0.0), score + sd
    return point.intervals[metric.name] or (score, score)


def _budget_axis(task: AnyTask, sizes: set[int]) -> Spec:
    budgeting = task.budgeting
    axis: Spec = {"values": sorted(sizes), "title": f"Training {budgeting.nouns[1]}"}
    if each := budgeting.minutes_each:
        axis["labelExpr"] = f"[datum.label, round(datum.value * {float(each)}) + ' min']"
        axis["title"] += ", and the time to annotate them"
    scale = {"type": "log", "nice": False, "padding": 20}
    return {"field": "budget", "type": "quantitative", "axis": axis, "scale": scale}
