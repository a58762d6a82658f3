"""Vega-Lite specifications. Users' text enters them only as data."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

Spec = dict[str, Any]
Points = Sequence[Mapping[str, object]]

_BLUE, _ORANGE = "#3a7bd5", "#e0801a"
_ROW_HEIGHT = 26
_SCORE_TIP = {"field": "score", "type": "quantitative", "format": ".3f"}


def draw_chart(points: Points, spec: Spec, description: str) -> None:
    st.vega_lite_chart(list(points), spec, alt=description)


def scores_with_intervals(title: str) -> Spec:
    """Points have `entry`, `rank`, `score`, `low`, `high` and `link`, the best first."""
    axis = {
        "type": "quantitative",
        "title": title,
        "scale": {"zero": False},
        "axis": {"grid": True, "tickCount": 8},
    }
    return {
        "height": {"step": _ROW_HEIGHT},
        "encoding": {
            "y": _names("entry"),
            "tooltip": [{"field": "entry"}, {"field": "rank"}, _SCORE_TIP],
        },
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2, "color": _BLUE},
                "encoding": {"x": {"field": "low", **axis}, "x2": {"field": "high"}},
            },
            {
                "mark": _dot(),
                "encoding": {"x": {"field": "score", **axis}, "href": {"field": "link"}},
            },
        ],
    }


def score_against_speed(
    title: str, speed_title: str, speeds: tuple[float, float], *, labelled: bool
) -> Spec:
    """Points have `entry`, `score`, `speed`, `hardware` and `link`."""
    legend = {"title": "Hardware", "orient": "bottom", "direction": "vertical", "labelLimit": 700}
    hardware = {"field": "hardware", "type": "nominal", "legend": legend}
    dots = {
        "mark": _dot(),
        "encoding": {"shape": hardware, "color": hardware, "href": {"field": "link"}},
    }
    names = {
        "mark": {"type": "text", "dy": -13, "color": "#808495", "limit": 180},
        "encoding": {"text": {"field": "entry"}},
    }
    return {
        "height": 420,
        "encoding": {
            "x": _axis("speed", speed_title, type="log", domain=speeds),
            "y": _axis("score", title, zero=True),
            "tooltip": [{"field": "entry"}, _SCORE_TIP, _SCORE_TIP | {"field": "speed"}],
        },
        "layer": [dots, names] if labelled else [dots],
    }


def item_effects(title: str, sides: Sequence[str]) -> Spec:
    """Points have `item`, `effect`, `link` and `better`, which is one of the two `sides`."""
    scale = {"domain": list(sides), "range": [_BLUE, _ORANGE]}
    legend = {"title": None, "orient": "top", "labelLimit": 300}
    return {
        "height": {"step": _ROW_HEIGHT},
        "mark": {"type": "bar"},
        "encoding": {
            "y": _names("item"),
            "x": _axis("effect", title),
            "color": {"field": "better", "type": "nominal", "scale": scale, "legend": legend},
            "href": {"field": "link"},
            "tooltip": [{"field": "item"}, {"field": "effect", "format": "+.3~g"}],
        },
    }


def _dot() -> Spec:
    return {"type": "point", "filled": True, "size": 90, "opacity": 1, "color": _BLUE}


def _names(field: str) -> Spec:
    axis = {"labelLimit": 240, "labelOverlap": False, "labelFlush": False}
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": axis}


def _axis(field: str, title: str, **scale: object) -> Spec:
    axis = {"title": title, "tickCount": 6}
    return {"field": field, "type": "quantitative", "axis": axis, "scale": scale}
