"""Every page in a real browser, over http and from a folder."""

import io
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

# Spare axe thousands of nodes, and return a function that puts them back. MathJax's
# glyphs are hidden from screen readers, and one token of code stands for all those of
# its colour in the same surroundings.
THIN_OUT = """() => {
    const drawn = [...document.querySelectorAll('mjx-math[aria-hidden=true]')];
    const code = [...document.querySelectorAll('article pre')];
    const before = [...drawn, ...code].map(parent => [parent, [...parent.childNodes]]);
    drawn.forEach(math => math.replaceChildren());
    const seen = new Set();
    const place = node => node ? `${node.className}<${place(node.parentElement)}` : '';
    const isNew = key => !seen.has(key) && seen.add(key);
    for (const pre of code) {
        const thinned = [...pre.childNodes].map(token =>
            token.className && isNew(place(token)) ? token : token.textContent);
        pre.replaceChildren(...thinned);
        pre.normalize();
    }
    return () => before.forEach(([parent, nodes]) => parent.replaceChildren(...nodes));
}"""

# For what does not depend on how the page was fetched.
once = pytest.mark.parametrize("base_url", ["http"], indirect=True, scope="session")


@pytest.fixture(scope="module")
def page(visit, name):
    page = visit(name)
    page.evaluate(
        "document.querySelectorAll('article details').forEach(d => d.open = true)"
    )
    yield page
    page.close()


def contrast(element):
    """The WCAG ratio between the background, as it appears, and the boldest ink."""
    picture = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    luminance = (np.asarray(picture) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    darkest, background, lightest = np.quantile(luminance, [0, 0.5, 1]) + 0.05
    return max(background / darkest, lightest / background)


def set_color_scheme(page, scheme):
    """Switch themes and finish the transitions, midway through which text is faint."""
    page.emulate_media(color_scheme=scheme)
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    # Finishing a parent's transition can start one on a child that inherits from it.
    page.evaluate(
        """() => {
            while (document.getAnimations().length)
                document.getAnimations().forEach(animation => animation.finish());
        }"""
    )


@once
def test_set_color_scheme_leaves_no_transition_running(visit):
    with visit("docs/library") as page:
        devtools = page.context.new_cdp_session(page)
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 0.001})
        set_color_scheme(page, "dark")
        assert page.evaluate("document.getAnimations().length") == 0


def test_all_maths_is_drawn(page):
    def texts(selector):  # the browser's own search is much faster than a locator's
        find = "s => [...document.querySelectorAll(s)].map(node => node.textContent)"
        return page.evaluate(find, selector)

    assert texts("article .math:not(:has(mjx-container))") == []  # an unbalanced brace
    assert texts("mjx-merror") == []  # bad syntax
    assert texts("mjx-assistive-mml [mathcolor=red]") == []  # an unknown macro
    prose = page.locator("article").evaluate(
        """article => {
            const copy = article.cloneNode(true);
            const notProse = copy.querySelectorAll('pre, code, script, style, .math');
            notProse.forEach(element => element.remove());
            return copy.textContent;
        }"""
    )
    assert re.findall(r".{0,30}(?:\$|\\[a-zA-Z(\[]|:::).{0,30}", prose) == []


def test_every_picture_loads_and_has_alternative_text(page):
    for image in page.query_selector_all("article img"):
        assert image.evaluate("image => image.naturalWidth") > 0
        assert len(image.get_attribute("alt").split()) >= 8


def test_every_step_of_every_slider_changes_its_picture(page):
    # Handles, because a locator would search the whole page again at every step.
    for figure in page.query_selector_all("bandit-sliders"):
        image = figure.query_selector("img")
        first = image.get_attribute("src")
        sliders = figure.query_selector_all("input[type=range]")
        assert sliders
        for slider in sliders:
            start, last = int(slider.input_value()), int(slider.get_attribute("max"))
            seen = []
            for key in ["Home"] + ["ArrowRight"] * last:
                slider.press(key)
                label = slider.evaluate("slider => slider.nextElementSibling.value")
                seen.append((label, image.get_attribute("src")))
            labels, pictures = zip(*seen, strict=True)
            assert len(set(labels)) == len(set(pictures)) == last + 1, labels
            slider.fill(str(start))
            assert image.get_attribute("src") == first, "the frames are out of order"


@once
def test_figures_are_legible_in_dark_mode(page):
    set_color_scheme(page, "dark")
    for part in ["figure img", "figcaption", "bandit-sliders output", "bandit-game p"]:
        for element in page.query_selector_all(f"article {part}")[:1]:
            assert contrast(element) >= 4.5, part
    set_color_scheme(page, "light")


def test_axe_finds_no_serious_fault(page):
    # axe is slow, so the two visits to a page take a colour scheme each.
    set_color_scheme(page, "light" if page.url.startswith("http") else "dark")
    # From a folder, the browser would refuse axe's own requests for the style sheets.
    options = {"resultTypes": ["violations"], "preload": False}
    options["rules"] = {"region": {"enabled": False}}  # slow, and never serious
    restore = page.evaluate_handle(THIN_OUT)
    report = Axe().run(page, options=options).response["violations"]
    restore.evaluate("restore => restore()")
    serious = [rule for rule in report if rule["impact"] in ("serious", "critical")]
    assert {rule["id"]: rule["nodes"][0]["html"] for rule in serious} == {}


@once
def test_on_a_phone_nothing_scrolls_sideways_and_the_menu_opens(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 390", timeout=5000)
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="Notation")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.scroll_into_view_if_needed()
    expect(link).to_be_in_viewport()


def test_no_script_error_and_no_request_to_another_host(page):
    assert page.faults == []  # last, so that it covers all that was done above
