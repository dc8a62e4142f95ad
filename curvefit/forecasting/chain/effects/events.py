"""The user's own events as terms."""

from collections import Counter, defaultdict

from curvefit.data.ingest.events import event_of, read_events
from curvefit.data.steps import DAY, Step
from curvefit.forecasting.chain.effects.dates import around
from curvefit.forecasting.chain.effects.terms import EffectTerm
from curvefit.settings.schema import EventDays, Reading


def event_terms(source: str | EventDays, reading: Reading, step: Step) -> list[EffectTerm]:
    """Rows of one name are the same event, and so teach each other its effect.

    Each day of an event's window has an effect of its own, unless a row holds several days.
    """
    spans, in_a_row = read_events(source, reading).spans, max(round(step.span / DAY), 1)
    names = {name for name, *_ in spans}
    events = {name: event_of(name) if event_of(name) in names else name for name in names}
    days: dict[str, set[int]] = defaultdict(set)
    for name, first, last in spans:
        days[name if in_a_row == 1 else events[name]].update(range(first, last + 1))
    terms = [
        EffectTerm(
            events[name], name, "days", days=tuple(sorted(own)), full=min(_longest(own), in_a_row)
        )
        for name, own in days.items()
    ]
    near = (one for term in terms if term.name == term.source for one in around(term, step))
    return terms + [one for one in near if one.name not in days]


def _longest(days: set[int]) -> int:
    """The most of `days` that follow each other."""
    return max(Counter(day - place for place, day in enumerate(sorted(days))).values())
