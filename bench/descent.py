"""Descent on arrays in memory, from Python. Both sides start from the arrays and from zeros."""

from functools import partial
from typing import Any

import numpy as np
from harness import Array, Lines, Result, bare_gram, best_of, check_agreement, linear_data

import fitline

# The peer steps in the precision of its data.
TOLERANCES = {"float64": 1e-8, "float32": 1e-3}


def data_of(rows: int, predictors: int, layout: str) -> tuple[Array, Array]:
    x, y = linear_data(rows, predictors)
    if layout == "float":
        return x.astype("float32"), y.astype("float32")  # type: ignore[return-value]
    return (np.asfortranarray(x) if layout == "column-major" else x), y


def compiled_jax(x: Array, y: Array, rate: float, steps: int = 1, momentum: float = 0, batch: int = 0) -> Any:  # noqa: ANN401
    """The whole loop as one compiled function, on arrays that JAX already holds."""
    import jax

    jax.config.update("jax_enable_x64", True)

    def cost(point: jax.Array, rows: jax.Array, responses: jax.Array) -> jax.Array:
        return jax.numpy.mean((point[0] + rows @ point[1:] - responses) ** 2)

    def step(
        state: tuple[jax.Array, jax.Array], rows: tuple[jax.Array, jax.Array]
    ) -> tuple[tuple[jax.Array, jax.Array], None]:
        point, velocity = state
        gradient = jax.grad(cost)(point, *rows)
        velocity = momentum * velocity + gradient if momentum else velocity
        return (point - rate * (velocity if momentum else gradient), velocity), None

    @jax.jit
    def run(rows: jax.Array, responses: jax.Array) -> jax.Array:
        state = (jax.numpy.zeros(x.shape[1] + 1, x.dtype),) * 2
        if batch:
            batches = rows.reshape(-1, batch, x.shape[1]), responses.reshape(-1, batch)
            return jax.lax.scan(step, state, batches)[0][0]
        return jax.lax.fori_loop(0, steps, lambda _, now: step(now, (rows, responses))[0], state)[0]

    held = jax.device_put(x), jax.device_put(y)
    return lambda: run(*held).block_until_ready()


def full_batch_line(rows: int, predictors: int, layout: str = "") -> Result:
    x, y = data_of(rows, predictors, layout)
    ours = partial(fitline.descend, x, y, rate=0.01, steps=200)
    peer = compiled_jax(x, y, 0.01, 200)
    check_agreement(ours().point, peer(), TOLERANCES[x.dtype.name])
    return Result(best_of(lambda: ours().point, 15), "JAX, compiled", best_of(peer, 2), 200)


def epoch_line(rows: int, predictors: int, batch: int, momentum: float = 0, layout: str = "") -> Result:
    x, y = data_of(rows, predictors, layout)

    def epoch() -> Array:
        """Only the steps, which is all that the peer does."""
        stepper = fitline.Stepper(np.zeros(predictors + 1), rate=0.001, momentum=momentum)
        stepper.epoch(x, y, batch=batch, in_order=True)
        return stepper.point

    whole = partial(fitline.descend, x, y, rate=0.001, steps=1, momentum=momentum, batch=batch, in_order=True)
    peer = compiled_jax(x, y, 0.001, momentum=momentum, batch=batch)
    for point in (epoch(), whole().point):
        check_agreement(point, peer(), TOLERANCES[x.dtype.name])
    note = f"{1e3 * best_of(whole):.1f} ms with the exact solution and a verdict"
    return Result(best_of(epoch, 15), "JAX, compiled", best_of(peer, 15), 3, note)


def small_line(rows: int, predictors: int) -> Result:
    """Making the objective answers to compiling, and so is timed apart."""
    x, y = linear_data(rows, predictors)
    whole = partial(fitline.descend, x, y, rate=0.01, steps=1000, momentum=0.9, keep_path=False)
    first, peer = whole(), compiled_jax(x, y, 0.01, 1000, 0.9)
    check_agreement(first.again().point, peer())
    note = f"{1e3 * best_of(lambda: whole().point, 500):.3f} ms from the arrays"
    return Result(best_of(lambda: first.again().point, 500), "JAX, compiled", best_of(peer, 500), 1, note)


def shuffled_line(rows: int, predictors: int, layout: str = "") -> Result:
    """The two shuffle differently, so each is checked against the exact solution."""
    from sklearn.linear_model import SGDRegressor

    x, y = data_of(rows, predictors, layout)
    rate, epochs = 1e-5, 5
    ours = partial(fitline.descend, x, y, rate=rate, steps=epochs, batch=1)
    # Its loss is half the squared error.
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=2 * rate, max_iter=epochs, tol=None)
    seconds = best_of(lambda: peer.fit(x, y), 2)
    check_agreement(np.concatenate([peer.intercept_, peer.coef_]), bare_gram(x, y), 0.02)
    check_agreement(ours().point, bare_gram(x, y), 0.02)
    return Result(best_of(ours), "SGDRegressor", seconds, 4)


MILLION_ROWS = {
    "descent 200 steps, 1M x 20": partial(full_batch_line, 1_000_000, 20),
    "descent batches of 32, 1M x 20": partial(epoch_line, 1_000_000, 20, 32),
    "descent 5 shuffled epochs, 1M x 20": partial(shuffled_line, 1_000_000, 20),
}

LINES: Lines = {
    **MILLION_ROWS,
    **{
        f"{name}, {layout}": partial(line, layout=layout)
        for name, line in MILLION_ROWS.items()
        for layout in ("column-major", "float")
    },
    "descent 200 steps, 3M x 3": partial(full_batch_line, 3_000_000, 3),
    "descent batches of 100, 2M x 5": partial(epoch_line, 2_000_000, 5, 100, 0.9),
    "descent batches of 16, 200k x 100": partial(epoch_line, 200_000, 100, 16),
    "descent 5 shuffled epochs, 300k x 75": partial(shuffled_line, 300_000, 75),
    "descent 1,000 momentum steps, 10 x 1": partial(small_line, 10, 1),
    "descent 1,000 momentum steps, 30 x 4": partial(small_line, 30, 4),
}
