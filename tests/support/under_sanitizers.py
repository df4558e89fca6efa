"""A pytest plugin that chooses the tests for a sanitizer's build, in which each takes several times as long.

ThreadSanitizer gets those that mention threads. With FITLINE_CASE_STEP=N, a test runs every Nth of its cases.
"""

import collections
import inspect
import os


def mentions_threads(item):
    return "thread" in item.name + inspect.getsource(item.function)


def pytest_collection_modifyitems(items):
    step = int(os.environ.get("FITLINE_CASE_STEP", 1))
    cases_seen = collections.Counter()
    chosen = []
    for item in items:
        if "thread" in os.environ["FITLINE_SANITIZE"] and not mentions_threads(item):
            continue
        if cases_seen[item.function] % step == 0:
            chosen.append(item)
        cases_seen[item.function] += 1
    items[:] = chosen
