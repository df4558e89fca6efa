"""The examples in the manual."""

import doctest


def test_the_examples_of_the_python_page_give_what_it_shows(root, scratch):
    (scratch / "examples").symlink_to(root / "examples")
    failed, attempted = doctest.testfile(
        str(root / "docs/python.md"), module_relative=False, encoding="utf-8"
    )
    assert failed == 0 and attempted > 20
