"""A pytest plugin for ThreadSanitizer's build, which keeps the tests that mention threads."""

import inspect


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "thread" in item.name + inspect.getsource(item.function)]
