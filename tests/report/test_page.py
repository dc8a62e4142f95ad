from base64 import b64decode
from html.parser import HTMLParser

from curvefit.forecasting.results import Failure, Lead
from curvefit.report.media.page import report_page

PICTURE = b"\x89PNG, or so"


class Page(HTMLParser):
    def __init__(self, record):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(report_page(record, PICTURE))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data.strip() and f"{data.strip()} "


def test_the_page_holds_the_table_verdicts_and_figure_and_asks_for_nothing(made):
    leads = (Lead("drift", "keen", {"blind": 0.01}, real=True),)
    page = Page(made.comparison(leads=leads).record)
    assert "blind frozen-peaks 0.1200 0.01 0.1500" in page.text
    assert "last baseline 0.2000" in page.text
    assert "The cause for blind. Remedy: Use more levels." in page.text
    assert "lead over blind (p = 0.010) is real" in page.text
    assert all(link.startswith("data:") for link in page.links)
    assert b64decode(page.links[-1].removeprefix("data:image/png;base64,")) == PICTURE


def test_users_names_stay_text(made):
    name = '</title><marquee class="x">R&D {{ 1 + 1 }}'
    results = [made.result(name, 1, 0, "flat", name, remedy=name)]
    leads, failures = (Lead(name, name, {name: None}, real=False),), (Failure(name, name),)
    page = Page(made.comparison(results, leads=leads, failures=failures).record)
    assert "marquee" not in page.tags
    assert page.text.count(name) >= 10
