import re
from dataclasses import replace
from html.parser import HTMLParser

from curvefit.forecasting.results import Failure, Lead
from curvefit.report.document import Document, Tabular
from curvefit.report.media.page import fragment, page


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.ids, self.text = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]
        self.ids += [value for name, value in attributes if name == "id"]

    def handle_data(self, data):
        self.text += data.strip() and f"{data.strip()} "


def test_a_page_gives_the_answer_the_figure_the_trust_and_the_method_in_that_order(made):
    leads = (Lead("drift", "keen", {"blind": 0.01}, real=True),)
    html = page(made.document(made.comparison(leads=leads)))
    found = Parsed(html)
    said = [
        "blind cannot see the height of the peaks",
        "true peak height",
        "blind 0.1200 0.900 0.240 0.01 frozen-peaks",
        "The cause for blind. Remedy Use more levels.",
        "lead over blind (p = 0.010) is real",
        "Every score comes from test rows",
    ]
    places = [found.text.index(words) for words in said]
    assert places == sorted(places)
    assert found.tags.count("svg") == 2
    assert "://" not in html
    assert len(set(found.ids)) == len(found.ids)
    inside = {*found.links, *re.findall(r"url\((.*?)\)", html)} - {"data:,"}
    assert inside and inside <= {f"#{one}" for one in found.ids}


def test_users_names_stay_text(made):
    name = '</title><marquee id="x">R&D {{ 1 + 1 }}'
    results = [made.result(name, 1, 0, "flat", name, remedy=name)]
    leads, failures = (Lead(name, name, {name: None}, real=False),), (Failure(name, name),)
    document = made.document(made.comparison(results, leads=leads, failures=failures))
    found = Parsed(page(document, phone=False))
    assert "marquee" not in found.tags
    assert found.text.count(name) >= 10


def test_a_table_too_long_for_a_page_says_where_the_rest_is():
    table = Tabular(["id"], [[f"s{n}"] for n in range(5001)])
    found = Parsed(page(Document("Many", details=lambda: [table])))
    assert found.tags.count("td") == 5000
    assert "first 5,000 of 5,001: an .xlsx report has all" in found.text


def test_a_notebooks_part_has_no_script_and_styles_nothing_around_it(made):
    html = fragment(replace(made.document(made.training()), figure=None))
    (style,) = re.findall(r"<style>(.*?)</style>", html, re.DOTALL)
    selectors = [
        one for rule in re.findall(r"^ *([^@{}\n]+){", style, re.M) for one in rule.split(",")
    ]
    assert selectors and all(one.strip().startswith(".curvefit") for one in selectors)
    assert "<script" not in html
