"""Terms that follow from the dates: public holidays, the user's events and days of the month."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from dateutil.easter import easter

from curvefit.data.arrays import Ints
from curvefit.data.ingest.events import beside
from curvefit.data.series import Dataset
from curvefit.data.steps import DAY, Step, day_in_month
from curvefit.errors import ConfigError, suggestion
from curvefit.forecasting.chain.effects.terms import (
    HOLIDAYS,
    MONTH,
    OPTIONAL,
    EffectTerm,
    day_spans,
)

if TYPE_CHECKING:
    from holidays import HolidayBase

# The dates are stored with the run, for this many years past the data or as far as the horizon.
YEARS_AHEAD = 20
# The days on each side of a holiday or an event that may have an effect of their own.
AROUND = 3
# Days of the month are looked for in every daily series, so chance must be all but ruled out.
UNASKED = 1e-6


def years_of(history: Dataset, horizon: int) -> range:
    first = min(one.x[0] for one in history.series)
    last = max(one.x[-1] for one in history.series)
    start, end = np.array([first, last]).astype("datetime64[Y]").astype(int) + 1970
    ahead = max(YEARS_AHEAD, int(horizon * history.step.span / DAY / 150) + 2)
    return range(max(start - 1, 1), min(end + ahead, 9998))


def require_dates(history: Dataset, flag: str) -> None:
    if history.step.frequency is None:
        raise ConfigError(
            f"{flag} needs dates, but {history.x_name} holds numbers. "
            f"Choose a column of dates with --x, or leave {flag} out."
        )


@lru_cache(maxsize=16)
def holiday_terms(places: tuple[str, ...], years: range, step: Step) -> tuple[EffectTerm, ...]:
    """One for each holiday of the countries or regions, and others for the days around them."""
    named: dict[str, set[int]] = defaultdict(set)
    for place in places:
        calendar = _calendar(place, years)
        for date in calendar:
            for name in calendar.get_list(date):
                named[name].add(_number(date))
    terms = [_term(HOLIDAYS, name, days) for name, days in named.items()]
    if "Easter Sunday" not in named:
        sundays = (_number(easter(year)) for year in years)
        terms.append(_term(HOLIDAYS, "Easter Sunday", sundays, OPTIONAL))
    if step.months:
        # One that keeps to its month is part of the season.
        return tuple(term for term in terms if _moves(term, step.months))

    every = _term(HOLIDAYS, "any holiday", set().union(*named.values()))
    feasts = [term for term in (every, *terms) if "observed" not in term.name]
    terms += [one for term in feasts for one in around(term, step, every.days)]
    if step.span <= DAY:
        weekend = (day for day in every.days if (day + 3) % 7 >= 5)
        terms.append(_term(HOLIDAYS, "a holiday at a weekend", weekend, OPTIONAL))
    return tuple(terms)


def around(term: EffectTerm, step: Step, taken: Sequence[int] = ()) -> list[EffectTerm]:
    """Optional terms for the rows just before and after those of `term`, less any day `taken`."""
    size = max(round(step.span / DAY), 1)
    unit, reach = ("day", AROUND) if size == 1 else ("week" if size == 7 else "step", 1)
    terms = []
    for offset in (*range(-reach, 0), *range(1, reach + 1)):
        days = {day + offset * size for day in term.days}.difference(term.days, taken)
        name = beside(term.name, offset, unit)
        # A further day is less likely to be affected, and so needs more evidence.
        bar = OPTIONAL / offset**2
        terms.append(replace(term, name=name, days=tuple(sorted(days)), significance=bar))
    return terms


@lru_cache(maxsize=16)
def month_terms(years: range) -> tuple[EffectTerm, ...]:
    """The days on which bills fall due and wages are paid."""
    months = np.arange(12 * (years.start - 1970), 12 * (years.stop - 1970)).astype("datetime64[M]")
    first, last, first_working, last_working = (
        day_in_month(months, code).astype(np.int64) for code in ("MS", "ME", "BMS", "BME")
    )
    days: dict[str, Ints] = {
        "month end": last,
        "month end, 1 day before": last - 1,
        "month end, 2 days before": last - 2,
        "last working day of the month": last_working,
        "quarter end": last[2::3],
        "month start": first,
        "month start, 1 day after": first + 1,
        "first working day of the month": first_working,
        "15th of the month": first + 14,
    }
    return tuple(_term(MONTH, name, own.tolist(), UNASKED) for name, own in days.items())


def seen(terms: Iterable[EffectTerm], history: Dataset) -> list[EffectTerm]:
    """Without the optional terms that no past row has."""
    ends = np.concatenate([one.x[[0, -1]] for one in history.series])
    spans = day_spans(np.array([ends.min(), ends.max()]), history.step)
    limits = [spans.min(), spans.max()]
    return [
        one for one in terms if one.significance == 1 or np.ptp(np.searchsorted(one.days, limits))
    ]


def _calendar(place: str, years: range) -> "HolidayBase":
    import holidays

    known = holidays.list_supported_countries()
    country, _, region = place.strip().partition("-")
    country = country.upper() if country.upper() in known else country
    try:
        blank = holidays.country_holidays(country)
    except (NotImplementedError, TypeError):
        raise ConfigError(
            f"--holidays knows no country '{country}'. Give its two-letter code, such as US, GB or "
            "DE, and a region after a hyphen, such as DE-BY."
        ) from None
    regions = {one.casefold(): one for one in (*blank.subdivisions, *blank.subdivisions_aliases)}
    if region and region.casefold() not in regions:
        remedy = suggestion(region, blank.subdivisions) if regions else f"Give just {country}."
        raise ConfigError(f"--holidays knows no region '{region}' of {country}. {remedy}")
    # The names are keys in the output, so they must not follow the user's locale.
    language = "en_US" if "en_US" in blank.supported_languages else blank.default_language
    return holidays.country_holidays(
        country, regions.get(region.casefold()), years, language=language
    )


def _moves(term: EffectTerm, months: int) -> bool:
    periods = np.array(term.days).astype("datetime64[D]").astype("datetime64[M]").astype(int)
    return len(np.unique(periods % 12 // months)) > 1 and "observed" not in term.name


def _number(date: object) -> int:
    return int(np.datetime64(str(date), "D").astype(np.int64))


def _term(source: str, name: str, days: Iterable[int], significance: float = 1.0) -> EffectTerm:
    return EffectTerm(source, name, "days", significance, days=tuple(sorted(days)))
