"""The user's own events as terms."""

from collections import defaultdict

from curvefit.data.ingest.events import read_events
from curvefit.data.steps import DAY, Step
from curvefit.forecasting.chain.effects.dates import around
from curvefit.forecasting.chain.effects.terms import Term
from curvefit.settings.schema import EventDays, Reading


def event_terms(source: str | EventDays, reading: Reading, step: Step) -> list[Term]:
    """Rows of one name are the same event, and so teach each other its effect."""
    days: dict[str, set[int]] = defaultdict(set)
    longest: dict[str, int] = defaultdict(int)
    for name, first, last in read_events(source, reading).spans:
        days[name].update(range(first, last + 1))
        longest[name] = max(longest[name], last + 1 - first)
    in_a_row = max(round(step.span / DAY), 1)
    terms = [
        Term(name, name, "days", days=tuple(sorted(own)), full=min(longest[name], in_a_row))
        for name, own in days.items()
    ]
    return terms + [one for term in terms for one in around(term, step)]
