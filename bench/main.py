"""Prints fitline, its peer and their ratio, for the lines whose names contain any of the arguments."""

import sys

import arrays
import descent
import drop_in
import estimators
import families
import files
import formats
import frames
import inference
import levels
import options
import panels
import survey
import transforms
from harness import THREADS, report

WORST_SHOWN = 10


def main() -> None:
    wanted = sys.argv[1:] or [""]
    print(f"{THREADS} threads; best of several runs, in ms")
    print(f"{'work':56}{'fitline':>9}  {'peer':24}{'ms':>9}{'ratio':>9}{'target':>8}")
    ratios: dict[str, float] = {}
    for module in (
        files,
        formats,
        inference,
        levels,
        panels,
        arrays,
        frames,
        descent,
        estimators,
        drop_in,
        families,
        options,
        transforms,
        survey,
    ):
        for name, line in module.LINES.items():
            if any(word in name for word in wanted) and (result := report(name, line)):
                ratios[name] = result.peer / result.ours / min(result.target / 2, 1)
    print("\nFurthest from twice the peer, or from a lower target:")
    for name in sorted(ratios, key=ratios.__getitem__)[:WORST_SHOWN]:
        print(f"{name:56}{ratios[name] / 2:9.0%}")


if __name__ == "__main__":
    main()
