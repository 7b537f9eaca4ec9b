import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from tests.grading.cases import each_assignment, read_source
from tools.grading.reports.markup import MATHML_ATTRIBUTES, render_markdown

FRAGMENTS = ["$", "$$", "\n\n", r"\text{", "}", "<script>", "<img src=x onerror=f()>"]
FRAGMENTS += [r"\href{javascript:f()}{x}", r"\style{color:red}{x}", "&lt;script&gt;"]
FRAGMENTS += [
    "[a](javascript:f())",
    "![a](x)",
    r"\begin{align}",
    r"\end{align}",
    "`",
    "x",
]


def parse_markdown(text):
    return BeautifulSoup(render_markdown(text), "html.parser")


def test_markdown_and_maths_are_rendered():
    page = parse_markdown(
        "**Since** $m < \\sqrt{T}$:\n\n$$\\frac{a}{b}$$\n\n- <b>one</b>"
    )
    assert page.strong.text == "Since"
    assert page.select_one("math[display=inline]").text == "m<T"
    assert [part.text for part in page.select("math[display=block] mfrac mi")] == [
        "a",
        "b",
    ]
    assert page.li.text == "<b>one</b>"


def test_invalid_formula_stays_readable():
    assert parse_markdown(r"$\left( a < b$").code.text == r"\left( a < b"


def test_html_inside_formula_stays_text():
    assert parse_markdown(r"$\text{<script>}$").mtext.text == "<script>"


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_no_input_yields_active_content(fragments):
    for text in ("".join(fragments), f"${''.join(fragments)}$"):
        for tag in parse_markdown(text).find_all():
            assert tag.name not in ("script", "img", "a")
            assert tag.attrs.keys() <= MATHML_ATTRIBUTES | {"class", "tabindex"}


@each_assignment
def test_every_formula_of_an_assignment_is_rendered(name):
    cells = [c for c in read_source(name).notebook.cells if c.cell_type == "markdown"]
    page = parse_markdown("\n\n".join(cell.source for cell in cells))
    assert page.select("math")
    assert page.select(".math code") == []
    assert [
        formula.text for formula in page.select("math") if "\\" in formula.text
    ] == []


@pytest.mark.parametrize("name", ["aligned", "eqnarray*", "gather", "gathered"])
def test_lines_of_a_derivation_stay_apart(name):
    body = r"a = b \\ c = d" if "gather" in name else r"a &= b \\ c &= d"
    page = parse_markdown(rf"$$\begin{{{name}}} {body} \end{{{name}}}$$")
    assert [row.text for row in page.select("mtr")] == ["a=b", "c=d"]


@pytest.mark.parametrize(
    ("definition", "command"),
    [
        (r"\def\d#1{{#1}{#1}}", r"\d"),
        (r"\newcommand{\d}[1]{{#1}{#1}}", r"\d"),
        ("", r"\sideset{}{}"),
    ],
)
def test_formula_that_expands_exponentially_stays_text(definition, command):
    tex = definition + (command + "{") * 8 + "x" + "}" * 8
    assert parse_markdown(f"${tex}$").text.strip() == tex
