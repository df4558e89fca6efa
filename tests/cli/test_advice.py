"""What a message advises can be pasted."""

import re

import pytest

NAMES = ["shirt size", "2nd", "a`b", "a\\b c", "size of the shirt " * 5 + "sold"]


def quoted(name):
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cells", [["38", "40", "38", "40", "XL"], list("abcde")])
def test_the_advised_factor_fits(fitline, name, cells):
    file = fitline.write("rows.csv", f"{name},y\n" + "".join(f"{cell},{i}\n" for i, cell in enumerate(cells)))
    advice = re.search(r"factor\(`.*`\)", fitline.error("fit", f"y ~ {quoted(name)}", file))[0]
    assert fitline.json("fit", f"y ~ {advice}", file)["rank"] == len(set(cells))


def test_a_suggested_name_and_level_are_spelt_as_a_formula_needs(fitline):
    file = fitline.write("rows.csv", 'pipe size,y\n5" wide,1\n5" wide,2\nthin,3\nthin,5\n')
    assert "`pipe size`" in fitline.error("fit", "y ~ pipe_size", file)
    level = fitline.error("fit", 'y ~ relevel(`pipe size`, ref = "5 wide")', file).split("the nearest is ")[1]
    assert fitline.json("fit", f"y ~ relevel(`pipe size`, ref = {level})", file)["rank"] == 2
