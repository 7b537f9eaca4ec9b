"""Render Markdown and TeX to HTML that needs no script. Users' HTML stays text."""

import functools
import html
import re
from typing import Any
from xml.etree import ElementTree

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FORMULA_LENGTH = 5000
# These can repeat an argument, so a short nested formula could stall every report.
EXPANDING_COMMAND = re.compile(r"\\(def|newcommand|newenvironment|sideset)(?![A-Za-z])")
# The converter joins the lines of these environments, but not those of their values.
ENVIRONMENTS = {"aligned": "split", "eqnarray": "split"}
ENVIRONMENTS |= {"gather": "matrix", "gathered": "matrix"}
ENVIRONMENT_NAME = re.compile(rf"(\\(?:begin|end))\{{({'|'.join(ENVIRONMENTS)})\*?\}}")
# These affect only layout. TeX can also set href and style.
MATHML_ATTRIBUTES = {
    "accent",
    "columnalign",
    "display",
    "displaystyle",
    "fence",
    "form",
}
MATHML_ATTRIBUTES |= {
    "linethickness",
    "mathvariant",
    "movablelimits",
    "stretchy",
    "width",
}


def _render_formula(tex: str, options: dict[str, Any]) -> str:
    display = "block" if options.get("display_mode", True) else "inline"
    try:
        if len(tex) > MAX_FORMULA_LENGTH or EXPANDING_COMMAND.search(tex):
            raise ValueError
        source = ENVIRONMENT_NAME.sub(lambda m: f"{m[1]}{{{ENVIRONMENTS[m[2]]}}}", tex)
        root = convert_to_element(source, display=display)
        # The converter's own serialiser would turn \text{<b>} into a tag.
        for element in root.iter():
            names = MATHML_ATTRIBUTES.intersection(element.attrib)
            element.attrib = {name: element.attrib[name] for name in sorted(names)}
            element.text = element.text and html.unescape(element.text)
            if element.tag == "mi" and len(element.text or "") > 1:
                element.text = f"{element.text}\N{THIN SPACE}"  # as in ln T
        if display == "block":
            root.set("tabindex", "0")  # so that a keyboard can scroll a wide formula
        return ElementTree.tostring(
            root, encoding="unicode", short_empty_elements=False
        )
    except Exception:  # the converter's errors have no common base class
        return f"<code>{html.escape(tex)}</code>"


_markdown = (
    MarkdownIt("js-default", {"html": False})
    .disable(["image", "link", "autolink", "reference"])
    .use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=_render_formula,
    )
    .use(amsmath_plugin, renderer=lambda tex: _render_formula(tex, {}))
)


@functools.lru_cache(maxsize=4096)
def render_markdown(text: str) -> Markup:
    return Markup(_markdown.render(text))


def format_points(points: float | None) -> str:
    return "" if points is None else f"{points:g}"


def configure_templates(environment: Environment) -> Environment:
    environment.filters.update(markdown=render_markdown, points=format_points)
    environment.undefined = StrictUndefined
    environment.trim_blocks = environment.lstrip_blocks = True
    return environment


templates = configure_templates(
    Environment(loader=PackageLoader("tools.grading.reports"), autoescape=True)
)
