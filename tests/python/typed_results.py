"""Read by mypy, never run: each call has the type of what it gives."""

from typing import assert_type

import fitline

assert_type(fitline.fit("y ~ x", "d.csv", se="hc1"), fitline.Model)
assert_type(fitline.fit("y ~ x", "d.csv", by="g"), fitline.Groups)
assert_type(fitline.curve("y ~ a * x", "d.csv"), fitline.Model)
assert_type(fitline.cost("y ~ x", "d.csv", at=[0, 1]), fitline.Points)
assert_type(fitline.cost("y ~ x", "d.csv", grid=[(0, 1, 0.5)] * 2), fitline.Grid)
assert_type(fitline.minimize("x^2", [1]), fitline.Descent)
assert_type(fitline.minimize("x^2", at=[1]), fitline.Points)
assert_type(fitline.fit("y ~ x", "d.csv").test("x = 1"), fitline.Test)
