"""The entry point of the `curvefit` command."""

import atexit
import gc

from curvefit.cli import main


def run() -> None:
    # Imports make millions of objects that live to the end. Sweeping them again and again, and
    # once more at exit, is a large part of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="curvefit")


if __name__ == "__main__":
    run()
