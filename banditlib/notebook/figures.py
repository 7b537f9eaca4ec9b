"""Figures whose caption and alternative text show in a notebook as on the site."""

import base64
import io
from html import escape

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from banditlib.notebook.markup import display_html

PIXELS_PER_INCH = 105  # on the page; pictures are drawn finer, for sharp screens


def show(caption: str, alt: str) -> None:
    """Display the current figure and close it, in place of `plt.show()`.

    `caption` says what the figure shows and how it was made. `alt` describes the
    picture to a reader who cannot see it. Both are plain text.
    """
    source, size = take_picture(dpi=200)
    display_html(figure_html(source, size, caption, alt), f"[Figure] {caption}")


def take_picture(dpi: int, quick: bool = False) -> tuple[str, tuple[int, int]]:
    """Close the current figure, and return it as a data URL with its size on a page.

    `quick` gives the same pixels up to 0.1 s sooner, in about three times the bytes.
    """
    if not plt.get_fignums():
        raise ValueError("there is no figure to show: draw one, and omit plt.show()")
    figure, buffer = plt.gcf(), io.BytesIO()
    plt.close(figure)
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # savefig would draw twice, the first time only for the layout
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba()))
    picture.save(buffer, "webp", lossless=True, method=0 if quick else 1, quality=50)
    width, height = (round(x * PIXELS_PER_INCH) for x in figure.get_size_inches())
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return f"data:image/webp;base64,{encoded}", (width, height)


def figure_html(source: str, size: tuple[int, int], caption: str, alt: str) -> str:
    """Return a <figure> that shrinks to fit a narrow screen."""
    return (
        f'<figure class="course-figure" style="margin: .5em 0; max-width: {size[0]}px">'
        f'<img src="{source}" alt="{escape(alt)}" width="{size[0]}" height="{size[1]}" '
        'style="width: 100%; height: auto; margin: 0">'
        '<figcaption style="font-size: 0.9em; line-height: 1.4; margin-top: 0.4em">'
        f"{escape(caption)}</figcaption></figure>"
    )
