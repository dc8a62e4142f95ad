import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command, matches, warn

# A formula may end in np.pi, but in nothing else that looks like a file's suffix.
FILE_NAME = re.compile(r".*\.(?!pi$)(?![eE][0-9]*$)[A-Za-z]\w*")

if TYPE_CHECKING:
    from curvefit.formula.outcome import FitResult


def _bound(text: str) -> tuple[float, float]:
    lower, upper = text.split(":")
    return float(lower.strip() or -math.inf), float(upper.strip() or math.inf)


def _by_name(flag: str, name: str, example: str, convert: Callable[[str], Any], help: str) -> Any:
    """An option that takes NAME=VALUE, repeated or with commas between, as a dict."""

    def gather(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
        found = {}
        for pair in (pair for text in texts for pair in text.split(",")):
            key, _, value = pair.partition("=")
            if (key := key.strip()) in found:
                warn(f"{flag} gives {key!r} more than once. The last one is used.")
            try:
                found[key] = convert(value)
            except ValueError:
                raise click.BadParameter(f"write it as {example}, not {pair!r}.") from None
        return found

    return click.option(flag, name, multiple=True, metavar=example, callback=gather, help=help)


class _Command(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A space in front keeps a formula such as -a*x from being taken for flags."""
        spaced = [f" {arg}" if re.match(r"-(?!-).*[*/+^(]", arg) else arg for arg in args]
        return super().parse_args(ctx, spaced)


def _told_apart(
    words: tuple[str, ...], config: Path | None
) -> tuple[list[str], str | None, Path | None]:
    """The files, the formula and the config. A last word that names no file is the formula."""
    data, formula = list(words), None
    if data and (len(data) > 1 or config) and not FILE_NAME.fullmatch(data[-1]):
        is_file = len(data) != 2 and Path(data[-1][:255]).is_file()
        formula = None if is_file or data == ["-"] else data.pop()
    if not config and len(data) == 1 and data[0].endswith((".yaml", ".yml")):
        return [], formula, Path(data[0])
    if not data and not config:
        raise click.UsageError("Missing argument 'DATA'.")
    return [path for word in data for path in matches(word)], formula, config


@click.command(cls=_Command, epilog='Example: curvefit fit data/decay.csv "a*exp(-x/tau) + c"')
@click.argument("words", nargs=-1, metavar="DATA... [FORMULA]")
@click.option("--share", metavar="NAME", multiple=True, help="One value for all the curves.")
@click.option(
    "--derive",
    metavar="NAME=EXPR",
    multiple=True,
    help="A value to compute, with its error. K[a]/K[b] compares two curves.",
)
@click.option("--profile", is_flag=True, default=None, help="Intervals from the likelihood itself.")
@click.option("--range", metavar="LOW:HIGH", help="Fit only the rows with x in this range.")
@options.level_option(95)
@options.paper_options
@options.json_option
@options.together(
    click.option(
        "--noise",
        type=click.Choice(["normal", "poisson", "binomial", "relative"]),
        help="For counts, shares of trials, or noise that grows with the curve.",
    ),
    click.option(
        "--sigma",
        metavar="COL|NUMBER|EXPR",
        multiple=True,
        help="The standard deviation of y, such as sd, 0.5 or 5%. With several --y, one for each.",
    ),
    click.option("--x-sigma", metavar="COL|NUMBER", help="The standard deviation of x."),
    click.option("--trials", metavar="COL|NUMBER", help="How many y is out of, if binomial."),
    click.option("--robust", is_flag=True, default=None, help="Give outliers little weight."),
    group="Noise",
)
@options.together(
    _by_name("--start", "start", "a=1", float, "A start value. None is needed."),
    _by_name("--bound", "bounds", "a=0:5", _bound, "A parameter's limits. Either may be left out."),
    _by_name("--fix", "fix", "a=1", float, "Hold a parameter at a value."),
    group="Parameters",
)
@options.column_options
@options.together(
    click.option("--replicates", type=int, metavar="N", help="Each N y columns are one curve."),
    group="Columns",
)
@options.reading_options
@options.together(options.config_option, group="The run")
@options.parallel_options
@options.out_options
def fit(
    words: tuple[str, ...],
    config: Path | None,
    outputs: tuple[str, ...],
    width: str | None,
    jobs: int,
    scheduler: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Fit a formula, with no start values.

    DATA is one or more files, or - for standard input. In FORMULA, x is the x column, a column's
    name is that column, and any other name is a parameter. With no FORMULA, every family is
    fitted and ranked. The exit status is 3 if a fit did not converge.

    \b
    Families, which add and multiply, as in "gaussian + gaussian + line":
      constant, line, polynomial(N), broken_line, power, arrhenius,
      exponential, biexponential, stretched_exponential, sine, damped_sine,
      logistic, gompertz, weibull, michaelis_menten, hill, dose_response,
      dose_response5, gaussian, lorentzian, voigt, pseudo_voigt, tailing_peak
    "peaks(gaussian) + line" finds how many peaks. "spline" assumes no shape.
    Equations: "dA/dx = -k*A; A(0) = A0; y = A".
    """
    from curvefit.cli import console
    from curvefit.formula.reading.source import settings_from
    from curvefit.jobs.fit import run_fit

    data, formula, config = _told_apart(words, config)
    settings = settings_from(config, {"source": tuple(data), "formula": formula, **flags})
    with console.terminal_monitor() as monitor:
        result = run_fit(settings, monitor, out, force, outputs, width, jobs, scheduler)
    show_fit(result, as_json, outputs)


def show_fit(result: "FitResult", as_json: bool, outputs: Sequence[str] = ()) -> None:
    from curvefit.cli import console
    from curvefit.formula.outcome import summary
    from curvefit.report.fit.document import result_document

    document = result_document(result)
    if as_json:
        console.print_json(summary(result))
        for warning in document.warnings:
            console.note(f"Warning: {warning}")
    else:
        console.show(document)
        console.say_files(result.run, *outputs)
    if not result.converged:
        console.note("A fit failed or did not converge, so its values are not to be trusted.")
        raise click.exceptions.Exit(3)
