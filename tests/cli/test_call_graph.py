"""No file of the library calls another that calls it back, directly or through others."""

import json
import shlex
import subprocess
from collections import defaultdict
from pathlib import Path

# These compile a formula's calls, whose arguments may be calls in turn.
RECURSIVE = {f"formula/{name}.c" for name in ("arguments", "cut", "inputs", "lag_calls", "statistics")}


def objects_of_the_library(fitline):
    """From the compiler's commands, since a build folder keeps the objects of files that are gone."""
    sources = {}
    for entry in json.loads((fitline.program.parent / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if source.is_relative_to(fitline.root / "src"):
            built = Path(entry["directory"], words[words.index("-o") + 1])
            sources[str(built)] = str(source.relative_to(fitline.root / "src"))
    return sources


def call_graph(sources):
    """For each source, the sources whose functions or tables it uses."""
    listing = subprocess.run(["nm", "-A", "-P", "-g", *sources], capture_output=True, text=True, check=True)
    owners, uses = {}, defaultdict(set)
    for line in listing.stdout.splitlines():
        built, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind == "U":
            uses[sources[built]].add(symbol)
        elif kind in "BDRT":
            owners[symbol] = sources[built]
    return {
        source: {owners[s] for s in uses[source] if s in owners} - {source} for source in sources.values()
    }


def reachable(graph, start):
    found, waiting = set(), [start]
    while waiting:
        new = graph[waiting.pop()] - found
        found |= new
        waiting.extend(new)
    return found


def cycles(graph):
    """The strongly connected components of more than one file."""
    reach = {source: reachable(graph, source) for source in graph}
    groups = {tuple(sorted(other for other in reach[source] if source in reach[other])) for source in graph}
    return sorted(groups - {()})


def test_a_cycle_is_found_through_any_number_of_files():
    graph = {"a": {"b"}, "b": {"c"}, "c": {"a", "d"}, "d": set(), "e": {"a"}}
    assert cycles(graph) == [("a", "b", "c")]


def test_no_files_call_each_other(fitline):
    graph = call_graph(objects_of_the_library(fitline))
    assert "optimize/drivers/driver.c" in graph["optimize/minimize.c"]
    assert [group for group in cycles(graph) if not set(group) <= RECURSIVE] == []
