"""Random curves of the common families, on scales from 1e-9 to 1e9 and in calendar years."""

import math
import random
from dataclasses import dataclass

FUNCTIONS = {name: getattr(math, name) for name in ["exp", "log", "sin", "cos", "sqrt", "tanh", "pi"]}


@dataclass
class Axis:
    """Where the rows lie, and how to draw parameters in its units."""

    r: random.Random
    origin: float
    span: float
    height: float

    def size(self, low, high):
        return math.exp(self.r.uniform(math.log(low), math.log(high)))

    def amplitude(self):
        return self.height * self.size(0.5, 2)

    def place(self, low=0.25, high=0.75):
        return self.origin + self.span * self.r.uniform(low, high)

    def length(self, low, high):
        return self.span * self.size(low, high)

    def rate(self, low, high):
        return self.size(low, high) / self.span


def peak(s, suffix="", low=0.25, high=0.75):
    return {"a" + suffix: s.amplitude(), "m" + suffix: s.place(low, high), "w" + suffix: s.length(0.03, 0.12)}


def decays(s, *rates):
    terms = ({f"a{i}": s.amplitude(), f"k{i}": s.rate(k, 2 * k)} for i, k in enumerate(rates))
    return {name: value for term in terms for name, value in term.items()}


def hill(s):
    return {"low": s.amplitude() / 9, "top": s.amplitude(), "half": s.length(0.005, 0.1), "h": s.size(0.6, 3)}


def sigmoid(s):
    return {"a": s.amplitude(), "k": s.rate(6, 30), "m": s.place()}


def wave(s):
    return {"a": s.amplitude(), "w": s.rate(8, 60), "p": s.r.uniform(-3, 3)}


def arrhenius(s):
    energy = s.size(2e4, 1.2e5)
    return {"a": s.amplitude() * math.exp(energy / (8.314 * 350)), "e": energy}


# name: (the spacing of x, the curve, its true parameters)
FAMILIES = {
    "michaelis-menten": ("doses", "a*x/(k + x)", lambda s: {"a": s.amplitude(), "k": s.length(0.005, 0.5)}),
    "inhibition": (
        "doses",
        "a*x/(k + x + x^2/i)",
        lambda s: {"a": s.amplitude(), "k": s.length(0.005, 0.05), "i": s.length(0.1, 1)},
    ),
    "hill": ("doses", "low + (top - low)/(1 + (half/x)^h)", hill),
    "hill-powers": ("doses", "low + top*x^h/(half^h + x^h)", hill),
    "log-logistic": ("doses", "low + (top - low)/(1 + exp(h*(log(x) - log(half))))", hill),
    "logistic": ("shifted", "a/(1 + exp(-k*(x - m)))", sigmoid),
    "logistic-4": (
        "shifted",
        "c + (a - c)/(1 + exp((m - x)/w))",
        lambda s: {"c": s.amplitude() / 5} | peak(s),
    ),
    "logit": (
        "shifted",
        "a/(1 + exp(b - k*x))",
        lambda s: {"a": s.amplitude(), "k": (k := s.rate(6, 30)), "b": k * s.place()},
    ),
    "gompertz": ("shifted", "a*exp(-exp(-k*(x - m)))", sigmoid),
    "gompertz-r": (
        "even",
        "a*exp(-b*c^x)",
        lambda s: {"a": s.amplitude(), "b": s.size(2, 9), "c": math.exp(-min(s.rate(3, 9), 30))},
    ),
    "weibull": (
        "even",
        "a*(1 - exp(-(x/w)^h))",
        lambda s: {"a": s.amplitude(), "w": s.length(0.2, 0.6), "h": s.size(0.8, 5)},
    ),
    "exponential": ("even", "a0*exp(-k0*x) + c", lambda s: decays(s, 3) | {"c": s.amplitude()}),
    "growth": (
        "shifted",
        "exp(b + k*x)",
        lambda s: {"k": (k := s.rate(1, 5)), "b": math.log(s.height) - k * s.origin},
    ),
    "growth-in-years": (
        "years",
        "a*exp(k*x) + c",
        lambda s: {"k": (k := s.rate(2, 12)), "a": s.amplitude() * math.exp(-k * 2020), "c": s.amplitude()},
    ),
    "decay-in-years": (
        "years",
        "a*exp(-k*x)",
        lambda s: {"k": (k := s.rate(2, 12)), "a": s.amplitude() * math.exp(k * 1980)},
    ),
    "two-exponentials": ("even", "a0*exp(-k0*x) + a1*exp(-k1*x)", lambda s: decays(s, 1, 10)),
    "three-exponentials": (
        "doses",
        "a0*exp(-k0*x) + a1*exp(-k1*x) + a2*exp(-k2*x)",
        lambda s: decays(s, 1, 12, 150),
    ),
    "absorption": (
        "even",
        "a*k/(k - e)*(exp(-e*x) - exp(-k*x))",
        lambda s: {"a": s.amplitude(), "k": s.rate(10, 30), "e": s.rate(1, 4)},
    ),
    "gaussian": ("shifted", "a*exp(-(x - m)^2/(2*w^2))", peak),
    "lorentzian": ("shifted", "c + a/(1 + ((x - m)/w)^2)", lambda s: peak(s) | {"c": s.amplitude()}),
    "two-gaussians": (
        "shifted",
        "a1*exp(-((x - m1)/w1)^2) + a2*exp(-((x - m2)/w2)^2)",
        lambda s: peak(s, "1", 0.15, 0.4) | peak(s, "2", 0.6, 0.85),
    ),
    "power": (
        "doses",
        "a*x^b + c",
        lambda s: {"b": (b := s.size(0.3, 3)), "a": s.amplitude() / s.span**b, "c": s.amplitude()},
    ),
    "damped-sine": ("even", "a*exp(-k*x)*sin(w*x + p)", lambda s: wave(s) | {"k": s.rate(0.5, 4)}),
    "seasons": (
        "shifted",
        "c + a*cos(2*pi*(x - m)/t)",
        lambda s: {"c": s.amplitude(), "a": s.amplitude(), "m": s.place(), "t": s.length(0.1, 0.7)},
    ),
    "arrhenius": ("kelvins", "a*exp(-e/(8.314*x))", arrhenius),
    "hinge": (
        "shifted",
        "c + b*max(x - m, 0)",
        lambda s: {"c": s.amplitude(), "b": s.amplitude() / s.span, "m": s.place()},
    ),
}


def make_case(family, seed, rows=None):
    """The formula, the true parameters, and rows of (x, y) with noise of a few per cent."""
    r = random.Random(f"{family} {seed}")
    spacing, curve, draw = FAMILIES[family]
    origin, span = 0, 10 ** r.uniform(-9, 9)
    if spacing == "shifted":  # no shift, calendar years, days and seconds since 1970
        origin, span = r.choice([(0, span), (5 * span, span), (1980, 40), (19000, 700), (1.7e9, 1e6)])
    elif spacing == "years":
        origin, span = 1980, 40
    elif spacing == "kelvins":
        origin, span = 280, 80
    elif "c^x" in curve:  # on other scales no double holds the base
        span = 10 ** r.uniform(0, 4)
    truth = draw(Axis(r, origin, span, 10 ** r.uniform(-9, 9)))
    rows = rows or r.choice([30, 60, 150])
    shares = [i / (rows - 1) for i in range(rows)]
    xs = [span * 1000 ** (u - 1) if spacing == "doses" else origin + span * u for u in shares]
    code = compile(curve.replace("^", "**"), family, "eval")
    ys = [eval(code, FUNCTIONS | truth | {"x": x}) for x in xs]
    noise = (max(ys) - min(ys)) * r.choice([0.002, 0.01, 0.03])
    return f"y ~ {curve}", truth, [(x, y + r.gauss(0, noise)) for x, y in zip(xs, ys, strict=True)]
