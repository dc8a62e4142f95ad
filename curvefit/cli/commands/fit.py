import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command


def _bound(text: str) -> tuple[float, float]:
    lower, upper = text.split(":")
    return float(lower.strip() or -math.inf), float(upper.strip() or math.inf)


def _by_name(flag: str, example: str, convert: Callable[[str], Any], help: str) -> Any:
    """An option that takes NAME=VALUE, repeated or with commas between, as a dict."""

    def gather(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
        found = {}
        for pair in (pair for text in texts for pair in text.split(",")):
            name, _, value = pair.partition("=")
            try:
                found[name.strip()] = convert(value)
            except ValueError:
                raise click.BadParameter(f"write it as {example}, not {pair!r}.") from None
        return found

    return click.option(flag, multiple=True, metavar=example, callback=gather, help=help)


class _Command(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A space in front keeps a formula such as -a*x from being taken for flags."""
        spaced = [f" {arg}" if re.match(r"-(?!-).*[*/+^(]", arg) else arg for arg in args]
        return super().parse_args(ctx, spaced)


@click.command(cls=_Command, epilog='Example: curvefit fit data/decay.csv "a*exp(-x/tau) + c"')
@click.argument("data", type=click.Path(allow_dash=True, readable=False))
@click.argument("formula", required=False)
@_by_name("--start", "a=1", float, "A start value. None is needed.")
@_by_name("--bound", "a=0:5", _bound, "A parameter's limits. Either may be left out.")
@_by_name("--fix", "a=1", float, "Hold a parameter at a value.")
@click.option("--sigma", metavar="COL", help="The column of y's standard deviations.")
@click.option("--robust", is_flag=True, help="Give outliers little weight.")
@click.option("--range", metavar="LOW:HIGH", help="Fit only the rows with x in this range.")
@click.option("--level", type=float, default=95, help="Of intervals, in percent.  [default: 95]")
@options.column_options
@options.reading_options
@options.parallel_options
@options.out_options
@options.json_option
def fit(
    data: str,
    formula: str | None,
    start: dict[str, float],
    bound: dict[str, tuple[float, float]],
    fix: dict[str, float],
    robust: bool,
    level: float,
    jobs: int,
    scheduler: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Fit a formula, with no start values.

    DATA is a file, or - for standard input. In FORMULA, x is the x column, a column's name is
    that column, and any other name is a parameter. With no FORMULA, every family is fitted and
    ranked. The exit status is 3 if a fit did not converge.

    \b
    Families, which can be summed, as in "gaussian + gaussian + line":
    constant, line, polynomial(N), exponential, power, logistic, hill,
    gaussian, lorentzian, voigt, sine and damped_sine. Or "spline" alone.
    """
    from curvefit.cli import console
    from curvefit.formula.options import Options
    from curvefit.formula.run import planned, run_fit, summary
    from curvefit.formula.table import Source, read_curves
    from curvefit.report.fit.document import fit_report

    asked, source = Options(start, bound, fix, robust, level), Source(data, options.given(flags))
    with console.terminal_monitor() as monitor:
        curves = read_curves(source, formula, monitor)
        plan = planned(formula, curves, asked, jobs, scheduler)
        run, stored = run_fit(plan, curves, monitor, out, force, source.settings(curves.labels))
    if as_json:
        console.print_json(summary(run, stored.record))
        for key, one in stored.record.fits.items():
            for warning in one.warnings:
                console.note(f"Warning for {key}: {warning}")
    else:
        console.show(fit_report(stored.record))
        console.say("")
        console.say(f"Run:    {run}")
        console.say(f"Figure: {run / 'plot.png'}")
    if not stored.record.converged:
        console.note("A fit failed or did not converge, so its values are not to be trusted.")
        raise click.exceptions.Exit(3)
