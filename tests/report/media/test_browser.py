"""A page of 1,000 series, in a real browser."""

import shutil
from dataclasses import replace

import pytest

from curvefit.report.media.page import page

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKUP = "<img src=x onerror=document.title='run'>"

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on the PATH")


@pytest.fixture(scope="module")
def opened(made, tmp_path_factory):
    """The browser's tab, and what it requested or complained of."""
    playwright = pytest.importorskip("playwright.sync_api")
    ids = [*(f"shop {n}" for n in range(999)), MARKUP]
    series = {id_: made.errors(0.3 + n / 10_000) for n, id_ in enumerate(ids)}
    series["shop 500"] = made.errors(20.0)
    series["shop 7"] = replace(made.errors(0.1), coverage=0.2)
    stored = made.training(dict.fromkeys(ids, made.wave(40)), series=series)
    file = tmp_path_factory.mktemp("page") / "report.html"
    file.write_text(page(made.document(stored)), encoding="utf-8")
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=BROWSER, args=OFFLINE).new_page()
        events = []
        tab.on("request", lambda request: events.append(request.url))
        tab.on("console", lambda message: events.append(message.text))
        tab.on("pageerror", events.append)
        tab.goto(file.as_uri())
        yield tab, events


def shown(tab):
    return tab.eval_on_selector_all(
        ".long tbody tr", "rows => rows.filter(r => r.offsetHeight).map(r => r.cells[0].innerText)"
    )


def test_it_loads_nothing_else_and_leads_with_the_doubtful_series(opened):
    tab, events = opened
    assert events == [tab.url]
    assert "2 of 1,000 series need attention: shop 500 and shop 7" in tab.inner_text(".answer")
    assert shown(tab)[:3] == ["shop 500", "shop 7", MARKUP]
    assert len(shown(tab)) == 50
    assert tab.title() == "lstm on wave"


def test_it_is_searched_and_sorted(opened):
    tab, _ = opened
    tab.fill("input[type=search]", "SHOP 50")
    assert set(shown(tab)) == {"shop 50", *(f"shop {n}" for n in range(500, 510))}
    tab.fill("input[type=search]", "")
    tab.click(".long th button:text-is('MAE')")
    assert shown(tab)[:3] == ["shop 7", "shop 0", "shop 1"]
    tab.click(".long th button:text-is('MAE')")
    assert shown(tab)[0] == "shop 500"
    tab.click(".long th button:text-is('Series')")
    assert shown(tab)[9:13] == ["shop 8", "shop 9", "shop 10", "shop 11"]


@pytest.mark.parametrize(
    ("medium", "width", "figure"), [("screen", 375, "narrow"), ("print", 690, "wide")]
)
def test_it_fits_a_phone_and_a_sheet_of_paper(opened, medium, width, figure):
    tab, _ = opened
    tab.emulate_media(media=medium)
    tab.set_viewport_size({"width": width, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.locator("figure:visible").get_attribute("class") == figure
    assert tab.is_visible("input[type=search]") == (medium == "screen")
