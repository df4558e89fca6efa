"""Descent on arrays in memory, through the C interface. Both sides start from the arrays and from zeros."""

from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from functools import partial
from typing import Any

import numpy as np
from harness import Array, Lines, Result, bare_gram, best_of, check_agreement, linear_data
from library import C, Matrix, call, data_from


class Rule(Structure):
    _fields_ = (
        ("method", c_char_p),
        ("rate", c_double),
        ("momentum", c_double),
        ("nesterov", c_bool),
        ("maximize", c_bool),
    )


class Options(Structure):
    _fields_ = (
        ("rule", Rule),
        ("differences", c_int),
        ("h", c_double),
        ("start", c_void_p),
        ("probe", c_double),
        ("batch", c_int64),
        ("in_order", c_bool),
        ("fixed_steps", c_bool),
        ("steps", c_int64),
        ("tolerance", c_double),
        ("starts", c_int64),
        ("spread", c_double),
        ("seed", c_uint64),
        ("without_path", c_bool),
        ("records_and_run", c_void_p * 9),
    )


class Summary(Structure):
    _fields_ = (("size", c_size_t), ("point", POINTER(c_double)))


class EpochOptions(Structure):
    _fields_ = (
        ("cost", c_int),
        ("batch", c_int64),
        ("in_order", c_bool),
        ("seed", c_uint64),
        ("run", c_void_p * 4),
    )


C.fitline_descent_result.restype = POINTER(Summary)


def options_for(
    rate: float, steps: int, momentum: float = 0, batch: int = 0, in_order: bool = False
) -> Options:
    rule = Rule(rate=rate, momentum=momentum)
    return Options(rule, batch=batch, in_order=in_order, fixed_steps=True, steps=steps, without_path=True)


def minimize(objective: c_void_p, options: Options) -> list[float]:
    descent = c_void_p()
    call(C.fitline_minimize, objective, byref(options), byref(descent))
    summary = C.fitline_descent_result(descent).contents
    point = summary.point[: summary.size]
    C.fitline_descent_destroy(descent)
    return point


def descend(x: Array, y: Array, options: Options) -> list[float]:
    """Includes the pass that finds the exact solution, and the cost at the start and after each epoch."""
    data, objective = data_from(x, y), c_void_p()
    call(C.fitline_objective_from_data, None, data, None, byref(objective))
    point = minimize(objective, options)
    C.fitline_objective_destroy(objective)
    C.fitline_data_destroy(data)
    return point


def one_epoch(x: Array, y: Array, options: Options) -> Array:
    """Only the steps, which is all that the peer does."""
    point, stepper = np.zeros(x.shape[1] + 1), c_void_p()
    rows, batches = (
        Matrix(x.ctypes.data, y.ctypes.data, *x.shape),
        EpochOptions(batch=options.batch, in_order=True),
    )
    call(C.fitline_stepper_create, c_size_t(point.size), byref(options.rule), byref(stepper))
    call(C.fitline_stepper_epoch, stepper, byref(rows), byref(batches), c_void_p(point.ctypes.data), None)
    C.fitline_stepper_destroy(stepper)
    return point


def compiled_jax(x: Array, y: Array, options: Options) -> Any:  # noqa: ANN401
    """The whole loop as one compiled function, on arrays that JAX already holds."""
    import jax

    jax.config.update("jax_enable_x64", True)
    rate, momentum = options.rule.rate, options.rule.momentum

    def cost(point: jax.Array, rows: jax.Array, responses: jax.Array) -> jax.Array:
        return jax.numpy.mean((point[0] + rows @ point[1:] - responses) ** 2)

    def step(
        state: tuple[jax.Array, jax.Array], batch: tuple[jax.Array, jax.Array]
    ) -> tuple[tuple[jax.Array, jax.Array], None]:
        point, velocity = state
        gradient = jax.grad(cost)(point, *batch)
        velocity = momentum * velocity + gradient if momentum else velocity
        return (point - rate * (velocity if momentum else gradient), velocity), None

    @jax.jit
    def run(rows: jax.Array, responses: jax.Array) -> jax.Array:
        state = (jax.numpy.zeros(x.shape[1] + 1),) * 2
        if options.batch:
            batches = rows.reshape(-1, options.batch, x.shape[1]), responses.reshape(-1, options.batch)
            return jax.lax.scan(step, state, batches)[0][0]
        return jax.lax.fori_loop(0, options.steps, lambda _, now: step(now, (rows, responses))[0], state)[0]

    held = jax.device_put(x), jax.device_put(y)
    return lambda: run(*held).block_until_ready()


def full_batch_line(rows: int, predictors: int) -> Result:
    x, y = linear_data(rows, predictors)
    options = options_for(0.01, 200)
    peer = compiled_jax(x, y, options)
    check_agreement(descend(x, y, options), peer())
    return Result(best_of(lambda: descend(x, y, options), 15), "JAX, compiled", best_of(peer, 2), 200)


def epoch_line(rows: int, predictors: int, batch: int, momentum: float = 0) -> Result:
    x, y = linear_data(rows, predictors)
    options = options_for(0.001, 1, momentum, batch, in_order=True)
    peer = compiled_jax(x, y, options)
    check_agreement(one_epoch(x, y, options), peer())
    check_agreement(descend(x, y, options), peer())
    note = f"{1e3 * best_of(lambda: descend(x, y, options)):.1f} ms with the exact solution and a verdict"
    return Result(best_of(lambda: one_epoch(x, y, options), 15), "JAX, compiled", best_of(peer, 15), 3, note)


def small_line(rows: int, predictors: int) -> Result:
    """Making the objective answers to compiling, and so is timed apart."""
    x, y = linear_data(rows, predictors)
    options = options_for(0.01, 1000, momentum=0.9)
    peer = compiled_jax(x, y, options)
    check_agreement(descend(x, y, options), peer())
    data, objective = data_from(x, y), c_void_p()
    call(C.fitline_objective_from_data, None, data, None, byref(objective))
    ours = best_of(lambda: minimize(objective, options), 500)
    C.fitline_objective_destroy(objective)
    C.fitline_data_destroy(data)
    note = f"{1e3 * best_of(lambda: descend(x, y, options), 500):.3f} ms from the arrays"
    return Result(ours, "JAX, compiled", best_of(peer, 500), 1, note)


def shuffled_line(rows: int, predictors: int) -> Result:
    """The two shuffle differently, so each is checked against the exact solution."""
    from sklearn.linear_model import SGDRegressor

    x, y = linear_data(rows, predictors)
    rate, epochs = 1e-5, 5
    options = options_for(rate, epochs, batch=1)
    # Its loss is half the squared error.
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=2 * rate, max_iter=epochs, tol=None)
    seconds = best_of(lambda: peer.fit(x, y), 2)
    check_agreement(np.concatenate([peer.intercept_, peer.coef_]), bare_gram(x, y), 0.02)
    check_agreement(descend(x, y, options), bare_gram(x, y), 0.02)
    return Result(best_of(lambda: descend(x, y, options)), "SGDRegressor", seconds, 4)


LINES: Lines = {
    "descent 200 steps, 1M x 20": partial(full_batch_line, 1_000_000, 20),
    "descent 200 steps, 3M x 3": partial(full_batch_line, 3_000_000, 3),
    "descent batches of 32, 1M x 20": partial(epoch_line, 1_000_000, 20, 32),
    "descent batches of 100, 2M x 5": partial(epoch_line, 2_000_000, 5, 100, 0.9),
    "descent batches of 16, 200k x 100": partial(epoch_line, 200_000, 100, 16),
    "descent 5 shuffled epochs, 1M x 20": partial(shuffled_line, 1_000_000, 20),
    "descent 5 shuffled epochs, 300k x 75": partial(shuffled_line, 300_000, 75),
    "descent 1,000 momentum steps, 10 x 1": partial(small_line, 10, 1),
    "descent 1,000 momentum steps, 30 x 4": partial(small_line, 30, 4),
}
