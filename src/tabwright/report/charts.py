"""The Matplotlib theme, and figures as inline SVG.

A chart is a function decorated with `chart` that draws on `new_axes()` and returns those axes.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import matplotlib as mpl
from cycler import cycler
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

# These go with the variables in templates/style.css.
INK, MUTED, RULE = "#1c2430", "#5d6877", "#e3e6ea"
ACCENT, TINT, WARM, NEUTRAL = "#0b6e75", "#cfe5e6", "#c2571a", "#9aa5b3"
PALETTE = (ACCENT, WARM, "#5b5fc7", "#b38a00", "#b03a73", "#4d8f3a", "#3d8fd1", MUTED)
BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}  # for text over lines

WIDTH = 5.0  # inches: half a desktop page, and still legible on a phone
LONGEST_LABEL = 28

_THEME: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's column name is text
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": NEUTRAL,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": NEUTRAL,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, in the page's font
    "svg.hashsalt": "tabwright",
}
_LABEL_OFFSETS = [(x, y) for y in (0, 9, -9, 19, -19, 29, -29, 39, -39) for x in (-7, 7)]  # points


def chart[**P](draw: Callable[P, Axes]) -> Callable[P, Markup]:
    """Run `draw` in the theme, and give the figure of the axes that it returns as SVG."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> Markup:
        with mpl.rc_context(), warnings.catch_warnings():
            mpl.rcdefaults()
            mpl.rcParams.update(_THEME)
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
            return to_svg(draw(*args, **kwargs).figure)

    return drawn


def new_axes(height: float = 3.2, width: float = WIDTH) -> Axes:
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot()


def row_axes(labels: Iterable[object], margin: float = 0.65) -> Axes:
    """Axes with one labelled row for each label, at y = 0, 1, ... from the top, and `margin` inches more."""
    names = [short(label) for label in labels]
    axes = new_axes(margin + 0.27 * len(names))
    axes.set_yticks(range(len(names)), names, color=INK)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    return axes


def log_x(axes: Axes) -> None:
    """A logarithmic x axis with plain numbers: Matplotlib's own would be TeX, which the theme turns off."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(mpl.ticker.LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_locator(mpl.ticker.NullLocator())


def short(label: object) -> str:
    text = " ".join(str(label).split())
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def label_points(axes: Axes, points: Iterable[tuple[object, float, float]]) -> None:
    """Name each (label, x, y) on the nearest spot that is free. Call it once the axes are otherwise done."""
    points = list(points)
    axes.figure.canvas.draw()
    taken = [Bbox([axes.transData.transform(point[1:])] * 2).padded(5) for point in points]
    for label, x, y in points:
        text = axes.annotate(short(label), (x, y), (0, 0), textcoords="offset points", va="center", size=8)
        text.set(in_layout=False, bbox=BACKING)
        crowding = {offset: _crowding(_move(text, offset), taken, axes.bbox) for offset in _LABEL_OFFSETS}
        offset = min(crowding, key=crowding.__getitem__)
        taken.append(_move(text, offset))
        if offset[1]:
            line = {"arrowstyle": "-", "color": NEUTRAL, "linewidth": 0.6, "shrinkA": 1}
            axes.annotate("", (x, y), offset, textcoords="offset points", arrowprops=line).set_in_layout(
                False
            )


def _move(text: Any, offset: tuple[int, int]) -> Bbox:
    text.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
    return text.get_window_extent()


def _crowding(box: Bbox, taken: list[Bbox], frame: Bbox) -> int:
    inside = all(frame.padded(4).contains(x, y) for x, y in box.corners())
    return box.count_overlaps(taken) + (0 if inside else 3)


def to_svg(figure: Any) -> Markup:
    """An <svg> element that fills its container and can share a page with others."""
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(buffer, format="svg", transparent=True, metadata=no_metadata)
    svg = buffer.getvalue()
    svg = re.sub(r'^<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", svg[svg.index("<svg") :])
    svg = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", svg, flags=re.DOTALL)
    return Markup(re.sub(r">\s+<", "><", svg))
