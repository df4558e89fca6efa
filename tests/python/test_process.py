"""The binding as part of a process: signals, threads, forks, references and imports."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import fitline


@pytest.fixture(scope="module")
def rows():
    return fitline.simulate("x = normal(0, 1)", "y = normal(2 * x, 1)", rows=300_000)


@pytest.fixture
def endless_file(scratch):
    """A pipe that a Python thread feeds until its reader leaves, so a reader must release the GIL."""

    def feed():
        try:
            with open("endless.csv", "wb", buffering=0) as pipe:
                pipe.write(b"x,y\n")
                while True:
                    pipe.write(b"1,2\n2,5\n3,5\n" * 5000)
        except BrokenPipeError:
            pass

    os.mkfifo("endless.csv")
    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    yield "endless.csv"
    feeder.join()


def assert_interrupted(call):
    """The signal comes from a Python thread, which runs only if the call releases the GIL."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_the_fit_of_an_endless_file(endless_file):
    assert_interrupted(lambda: fitline.fit("y ~ x", endless_file))


@pytest.mark.parametrize("written", [b"", b"x,y\n1,2\n"])
def test_ctrl_c_ends_the_wait_on_a_silent_pipe(written):
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as pipe:
        pipe.write(written)
        assert_interrupted(lambda: fitline.fit("y ~ x", f"/dev/fd/{reading}"))


def test_ctrl_c_ends_a_drawing_that_would_never_end(scratch, homes, monkeypatch):
    program = scratch / "gnuplot"
    program.write_text("#!/bin/sh\nexec sleep 1000000\n")
    program.chmod(0o755)
    monkeypatch.setenv("FITLINE_GNUPLOT", str(program))
    model = fitline.fit(homes)
    assert_interrupted(lambda: model.plot("fit.png"))
    assert os.listdir() == ["gnuplot"]


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: fitline.minimize("sin(x)", 1, rate=1e-12, steps=10**15),
        lambda rows: fitline.minimize("sin(x) * y", grid=[(0, 1, 1e-5)] * 2),
        lambda rows: fitline.minimize("sin(x)", starts=10**6, rate=1e-12, steps=10**5),
        lambda rows: fitline.descend("y ~ x", rows, rate=1e-6, batch=1, steps=10**9),
    ],
)
def test_ctrl_c_ends_an_endless_search(rows, call):
    assert_interrupted(lambda: call(rows))


def test_a_signal_whose_handler_returns_leaves_the_fit_alone(scratch):
    os.mkfifo("slow.csv")
    main, handled = threading.get_ident(), []

    def feed():
        with open("slow.csv", "w") as pipe:
            for row in range(20):
                print(f"{row},{row % 3}", file=pipe, flush=True)
                signal.pthread_kill(main, signal.SIGUSR1)
                threading.Event().wait(0.005)

    before = signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(feed)
        model = fitline.fit("slow.csv")
    signal.signal(signal.SIGUSR1, before)
    assert handled and model.n == 20


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_with_threads_as_its_parent_did(rows):
    parent = fitline.fit("y ~ x", rows, threads=4)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child = pool.apply_async(fitline.fit, ("y ~ x", rows), {"threads": 4}).get(timeout=60)
    assert child.to_dict() == parent.to_dict()


def test_threads_share_a_model_moments_and_a_descent(rows):
    model, run = fitline.fit("y ~ x", rows), fitline.descend("y ~ x", rows, steps=0)
    first, second = fitline.Moments("y ~ x").add(rows), fitline.Moments("y ~ x")

    def work(index):
        second.add(rows).solve()
        second.merge(first)
        pickle.dumps(second)
        return model.predict().sum(), model.residuals().sum(), *run.again(rate=0.01, batch=64, steps=1).point

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(8)))) == 1
    assert second.solve().n == 16 * model.n


def use_everything(x, text, homes):
    columns = {"x": x, "g": [text, "b"] * 4, "y": x**2}
    model = fitline.fit("y ~ x + g", columns, se="hc1", weights=x)
    pickle.loads(pickle.dumps(model)).predict(columns, interval="confidence")
    model.score(), model.residuals(), model.plot().to_dict(), len(model.terms), len(model.coef), repr(model)
    fitline.fit(x[:, None], x**2, penalty="ridge", lambda_=1)
    fitline.fit("y ~ x", pa.table(columns), loss="huber")
    fitline.fit("y ~ x", columns, by="g").table()
    fitline.fit(homes, na=text).predict()
    fitline.Moments("y ~ x").add(columns).solve()
    fitline.cost(x, x, at=[0, 1]), fitline.cost(x, x, grid=[(0, 1, 1)] * 2).to_dict()
    assert fitline.minimize(lambda point: point @ x[:1], 1, gradient=lambda _: x[:1], rate=1, steps=2).path
    fitline.Stepper([0, 0], rate=0.01).epoch(x, x)
    fitline.simulate("x = row", rows=3)
    for failing in (lambda: fitline.fit("y ~ absent", columns), lambda: fitline.minimize(lambda p: p[9], 0)):
        with pytest.raises((ValueError, IndexError)):
            failing()


def test_no_call_leaks_a_reference_or_an_object(homes):
    x, text = np.arange(1.0, 9), "".join(["a", "z"])

    def measure(rounds):
        for _ in range(rounds):
            use_everything(x, text, homes)
        gc.collect()
        sys._clear_type_cache()
        return [
            sys.getrefcount(x),
            sys.getrefcount(text),
            len(os.listdir("/proc/self/fd")),
        ], sys.getallocatedblocks()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (counts, blocks), (later_counts, later_blocks) = measure(40), measure(80)
    assert later_counts == counts
    assert later_blocks - blocks < 60  # one object lost in each round would give 80


def test_a_result_that_its_function_refers_to_is_collected():
    class Owner:
        def cost(self, point):
            return point[0] ** 2

    owner = Owner()
    owner.result, watched = fitline.minimize(owner.cost, 1), weakref.ref(owner)
    del owner
    gc.collect()
    assert watched() is None


def test_results_hold_no_files_open(homes):
    before = len(os.listdir("/proc/self/fd"))
    results = [fitline.fit(homes), fitline.descend(homes, steps=1)]
    assert len(os.listdir("/proc/self/fd")) == before, results


def test_importing_and_fitting_load_no_optional_package(homes):
    script = f"import fitline, sys; fitline.fit({str(homes)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert {"fitline", "pandas", "pyarrow", "polars", "sklearn", "scipy", "dask"} & set(loaded.split()) == {
        "fitline"
    }
