"""One definition of an interactive figure, for a live kernel and for a static page."""

import inspect
import itertools
import math
import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from html import escape
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import display

from banditlib.notebook.figures import figure_html, take_picture
from banditlib.notebook.markup import custom_element, display_html

MOST_FRAMES = 100  # on a static page, which must hold them all


def explore(
    draw: Callable[..., object], /, *, caption: str, alt: str, **sliders: Iterable[Any]
) -> None:
    """Display the figure that `draw` makes, with a slider for each list of values.

    `explore(draw, epsilon=[0, 0.1], ...)` calls `draw(epsilon=0)` and so on. A slider
    starts at the default of its argument in `draw`, or else at its first value. `draw`
    should give the same picture for the same values: pictures are reused.

    Under a kernel the sliders are ipywidgets. While the book is being built, which
    sets BANDITLIB_STATIC, every combination is drawn in advance, up to 100 of them.
    """
    is_static = bool(os.environ.get("BANDITLIB_STATIC"))
    figure = _SliderFigure(draw, sliders, caption, alt, quick=not is_static)
    text = f"[Figure with sliders: {', '.join(sliders)}] {caption}"
    if is_static:
        display_html(figure.static(), text)
    else:
        display(figure.live()._repr_mimebundle_() | {"text/plain": text}, raw=True)


class _SliderFigure:
    """A position is a tuple that holds an index into each slider's values."""

    def __init__(
        self,
        draw: Callable[..., object],
        sliders: dict[str, Iterable[Any]],
        caption: str,
        alt: str,
        quick: bool,
    ) -> None:
        if not sliders:
            raise ValueError("explore needs a slider, such as epsilon=[0, 0.1]")
        self.draw, self.caption, self.alt, self.quick = draw, caption, alt, quick
        self.values = {name: _listed(name, values) for name, values in sliders.items()}
        self.labels = {
            name.replace("_", " "): [_label(value) for value in values]
            for name, values in self.values.items()
        }
        self.start = tuple(_start(draw, *slider) for slider in self.values.items())
        self.picture = lru_cache(MOST_FRAMES)(self._picture)

    def _picture(self, position: tuple[int, ...]) -> tuple[str, tuple[int, int]]:
        chosen = zip(self.values.items(), position, strict=True)
        already_open = plt.get_fignums()
        try:
            self.draw(**{name: values[i] for (name, values), i in chosen})
            return take_picture(dpi=140, quick=self.quick)
        finally:
            for number in set(plt.get_fignums()) - set(already_open):
                plt.close(number)

    def html(self, position: tuple[int, ...]) -> str:
        return figure_html(*self.picture(position), self.caption, self.alt)

    def live(self) -> Any:
        sliders = [
            ipywidgets.SelectionSlider(
                options=labels,
                index=start,
                description=name,
                continuous_update=False,
                style={"description_width": "9em"},
                layout={"width": "32em", "max_width": "95%"},
            )
            for (name, labels), start in zip(
                self.labels.items(), self.start, strict=True
            )
        ]
        figure, errors = ipywidgets.HTML(self.html(self.start)), ipywidgets.Output()

        @errors.capture(clear_output=True)  # type: ignore[untyped-decorator]
        def redraw(change: object) -> None:
            figure.value = self.html(tuple(slider.index for slider in sliders))

        for slider in sliders:
            slider.observe(redraw, "index")
        return ipywidgets.VBox([*sliders, figure, errors])

    def static(self) -> str:
        ranges = [range(len(values)) for values in self.values.values()]
        n_frames = math.prod(map(len, ranges))
        if n_frames > MOST_FRAMES:
            raise ValueError(
                f"these sliders need {n_frames} pictures and a page holds at most "
                f"{MOST_FRAMES}; give them fewer values"
            )
        frames = [self.picture(position)[0] for position in itertools.product(*ranges)]
        controls = "".join(
            f'<label><span>{escape(name)}</span><input type="range" min="0" '
            f'max="{len(labels) - 1}" value="{start}" aria-label="{escape(name)}" '
            f'autocomplete="off"><output>{escape(labels[start])}</output></label>'
            for (name, labels), start in zip(
                self.labels.items(), self.start, strict=True
            )
        )
        settings = {"labels": list(self.labels.values()), "frames": frames}
        return custom_element("sliders", settings, controls + self.html(self.start))


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list of values, not {values!r}")
    values = list(values)
    if len(values) < 2 or len(set(map(_label, values))) < len(values):
        raise ValueError(f"{name} must have two or more distinct values, not {values}")
    return values


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _start(draw: Callable[..., object], name: str, values: list[Any]) -> int:
    parameter = inspect.signature(draw).parameters.get(name)
    if parameter is None or parameter.default is parameter.empty:
        return 0
    labels, default = [_label(value) for value in values], _label(parameter.default)
    if default not in labels:
        raise ValueError(f"the default {name}={default} must be one of {labels}")
    return labels.index(default)
