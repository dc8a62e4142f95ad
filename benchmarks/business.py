"""`forecast` and `explain` on series as businesses have them.

python benchmarks/business.py cases|kinds|practice [--by WHO]... [--seeds N] [--only NAME]...
python benchmarks/business.py repairs|found|effects [--count N]
python benchmarks/business.py cost [--half tuning|report] [--only NAME]...
"""

import argparse

from chain import cost, series, simulated

SIMULATIONS = {"repairs": simulated.repairs, "found": simulated.found, "effects": simulated.effects}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cases", "kinds", "practice", "cost", *SIMULATIONS])
    parser.add_argument("--by", action="append", choices=list(series.FORECASTERS))
    parser.add_argument("--only", action="append", help="a kind, a set or a task")
    parser.add_argument("--seeds", type=int, default=5, help="series of each kind")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=120, help="simulated series in a cell")
    parser.add_argument("--half", default="tuning")
    args = parser.parse_args()
    by = args.by or ["default", "no-pretrained", "prophet"]
    if args.what == "cases":
        series.judge(series.files(args.only), by)
    elif args.what == "kinds":
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        series.judge(series.generated(args.only, seeds), by)
    elif args.what == "practice":
        series.practice(args.only, args.by or [*by, "regression"])
    elif args.what == "cost":
        cost.cost(args.half, args.only)
    else:
        SIMULATIONS[args.what](args.count)


if __name__ == "__main__":
    main()
