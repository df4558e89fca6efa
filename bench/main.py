"""Prints fitline, its peer and their ratio, for the lines whose names contain any of the arguments."""

import sys

import arrays
import descent
import estimators
import files
import frames
import inference
from harness import THREADS, report


def main() -> None:
    wanted = sys.argv[1:] or [""]
    print(f"{THREADS} threads; best of several runs, in ms")
    print(f"{'work':46}{'fitline':>9}  {'peer':24}{'ms':>9}{'ratio':>9}{'target':>8}")
    for module in (files, inference, arrays, frames, descent, estimators):
        for name, line in module.LINES.items():
            if any(word in name for word in wanted):
                report(name, line)


if __name__ == "__main__":
    main()
