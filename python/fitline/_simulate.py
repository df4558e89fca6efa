"""Data whose truth is known."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _figures, _options


class Simulation(dict[str, NDArray[Any]]):
    """Columns by name, which fit() and any data frame take."""

    __module__ = "fitline"
    _recipe: dict[str, Any]

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The scatter of the rows as they were made, saved to `path` if it is given."""
        seeded = {"seed": self._recipe["seed"], **options}
        return _figures.draw(_core.figure_of_simulation, (self._recipe,), path, seeded)


@_options.documented("simulate")
def simulate(
    *definitions: str | Sequence[str],
    rows: int = 100,
    seed: int | None = None,
    digits: int | None = None,
    threads: int | None = None,
) -> Simulation:
    """A column for each definition, such as "y = 2 + 3*x + normal(0, 1)", which may use earlier columns."""
    _options.checked("simulate", _options.given("simulate", locals()))
    texts = [text for item in definitions for text in ([item] if isinstance(item, str) else item)]
    simulation = Simulation()
    simulation._recipe = {
        "definitions": tuple(map(str.encode, texts)),
        "rows": rows,
        "seed": seed or 0,
        "digits": digits or 0,
        "threads": threads or 0,
    }
    columns = np.empty((len(texts), rows))
    legend = json.loads(_core.simulate(simulation._recipe, columns))
    for (name, labels), values in zip(legend.items(), columns, strict=True):
        simulation[name] = values if labels is None else np.array(labels, object)[values.astype(np.intp)]
    return simulation
