"""Parse the solution files of HiGHS, Gurobi, CPLEX and AMPL solvers such as Ipopt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ..._util.atomic import PathLike
from ...errors import FileFormatError, SolverError
from ..solvers.running import Ending

Numbers = dict[str, float]


@dataclass(frozen=True)
class Solution:
    """By name; an AMPL file has none, and its keys are the positions "0", "1" and so on."""

    source: str
    ending: Ending
    values: Numbers
    duals: Numbers = field(default_factory=dict)
    reduced_costs: Numbers = field(default_factory=dict)


def parse_solution(path: PathLike) -> Solution:
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    try:
        if text.lstrip().startswith("<"):
            return _cplex(text)
        if not text.endswith("\n"):
            raise StopIteration
        lines = [stripped for line in text.splitlines() if (stripped := line.strip())]
        parse = _highs if lines[0] == "Model status" else _ampl if "Options" in lines else _gurobi
        return parse(iter(lines))
    except (StopIteration, ElementTree.ParseError) as error:
        raise FileFormatError(f"{path} is truncated or damaged: it ends too early") from error
    except (ValueError, LookupError) as error:
        raise FileFormatError(
            f"{path} is damaged, or is not a solution file of HiGHS (style 0), Gurobi (.sol), "
            f"CPLEX (XML) or an AMPL solver (text): {error}"
        ) from error


def _number(text: str) -> float:
    if not abs(number := float(text)) < 1e100:
        raise ValueError(f"it holds the value {text}")
    return number


def _ending(status: str, converged: bool) -> Ending:
    if not converged and re.search("infeasible|unbounded", status, re.IGNORECASE):
        raise SolverError(f"the solver found no solution: it reports {status!r}")
    return "converged" if converged else "time_limit" if "time" in status.lower() else "stopped"


def _pairs(lines: Iterator[str], count: int) -> Numbers:
    numbers = {}
    for _ in range(count):
        name, number = next(lines).split()
        numbers[name] = _number(number)
    return numbers


def _highs(lines: Iterator[str]) -> Solution:
    def section(title: str) -> tuple[Numbers, Numbers]:
        if next(lines) != title:
            raise ValueError(f"it lacks the line {title!r}")
        state = next(lines)
        while state.startswith(("HiGHS", "Objective", "Feasible", "Infeasible", "Valid")):
            state = next(lines)
        if state == "None":
            return {}, {}
        columns = _pairs(lines, int(state.removeprefix("# Columns")))
        return columns, _pairs(lines, int(next(lines).removeprefix("# Rows")))

    _, status = next(lines), next(lines)
    ending = _ending(status, status == "Optimal")
    values, _ = section("# Primal solution values")
    if not values:
        raise SolverError(f"the solver found no solution: it reports {status!r}")
    reduced_costs, duals = section("# Dual solution values")
    section("# Basis")
    return Solution("highs", ending, values, duals, reduced_costs)


def _gurobi(lines: Iterator[str]) -> Solution:
    # The file does not say how the solve ended; our own checks will.
    entries = [line for line in lines if not line.startswith("#")]
    return Solution("gurobi", "converged", _pairs(iter(entries), len(entries)))


def _cplex(text: str) -> Solution:
    solutions = list(ElementTree.fromstring(text.lstrip()).iter("CPLEXSolution"))

    def numbers(path: str, key: str) -> Numbers:
        entries = (entry.attrib for entry in solutions[0].iterfind(path))
        return {entry["name"]: _number(entry[key]) for entry in entries if key in entry}

    status = solutions[0].findall("header")[0].attrib["solutionStatusString"]
    return Solution(
        "cplex",
        _ending(status, bool(re.match("(integer )?optimal", status))),
        numbers("variables/variable", "value"),
        numbers("linearConstraints/constraint", "dual"),
        numbers("variables/variable", "reducedCost"),
    )


def _ampl(lines: Iterator[str]) -> Solution:
    def listed(count: int) -> list[float]:
        return [_number(next(lines)) for _ in range(count)]

    message = " ".join(iter(lines.__next__, "Options"))
    # A count above four announces two fewer options, and a tolerance after the sizes.
    count = int(next(lines))
    listed(count - 2 if count > 4 else count)
    _, n_duals, _, n_values = map(int, listed(4))
    listed(count > 4)
    duals, values = [{str(k): x for k, x in enumerate(listed(n))} for n in (n_duals, n_values)]
    _, _, code = next(lines).split()
    reduced_costs: Numbers = {}
    for header in lines:
        _, _, entries, _, _, table_lines = header.split()
        name = next(lines)
        for _ in range(int(table_lines)):
            next(lines)
        for key, number in _pairs(lines, int(entries)).items():
            if name in ("ipopt_zL_out", "ipopt_zU_out"):
                reduced_costs[key] = reduced_costs.get(key, 0.0) + number
    source = "ipopt" if "ipopt" in message.lower() else "ampl"
    return Solution(source, _ending(message, int(code) < 200), values, duals, reduced_costs)
