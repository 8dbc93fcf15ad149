"""Parse the solution files of HiGHS, Gurobi, CPLEX and AMPL solvers such as Ipopt."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from pyomo.common.errors import PyomoException
from pyomo.contrib.solver.solvers.asl_sol_reader import parse_asl_sol_file

from ..._util.atomic import PathLike
from ...errors import FileFormatError, SolverError
from ..solvers.running import Ending

Numbers = dict[str, float]


@dataclass(frozen=True)
class SolutionFile:
    """By name; an AMPL file has none, and its keys are the positions "0", "1" and so on."""

    source: str
    ending: Ending
    values: Numbers
    duals: Numbers = field(default_factory=dict)
    reduced_costs: Numbers = field(default_factory=dict)


def parse_solution(path: PathLike) -> SolutionFile:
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
    except (ValueError, LookupError, AssertionError, PyomoException) as error:
        raise FileFormatError(
            f"{path} is damaged, or is not a solution file of HiGHS (style 0), Gurobi (.sol), "
            f"CPLEX (XML) or an AMPL solver (text): {error}"
        ) from error


def _number(text: str | float) -> float:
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


def _highs(lines: Iterator[str]) -> SolutionFile:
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
    return SolutionFile("highs", ending, values, duals, reduced_costs)


def _gurobi(lines: Iterator[str]) -> SolutionFile:
    # The file does not say how the solve ended; our own checks will.
    entries = [line for line in lines if not line.startswith("#")]
    return SolutionFile("gurobi", "converged", _pairs(iter(entries), len(entries)))


def _cplex(text: str) -> SolutionFile:
    solutions = list(ElementTree.fromstring(text.lstrip()).iter("CPLEXSolution"))

    def numbers(path: str, key: str) -> Numbers:
        entries = (entry.attrib for entry in solutions[0].iterfind(path))
        return {entry["name"]: _number(entry[key]) for entry in entries if key in entry}

    status = solutions[0].findall("header")[0].attrib["solutionStatusString"]
    return SolutionFile(
        "cplex",
        _ending(status, bool(re.match("(integer )?optimal", status))),
        numbers("variables/variable", "value"),
        numbers("linearConstraints/constraint", "dual"),
        numbers("variables/variable", "reducedCost"),
    )


def _ampl(lines: Iterator[str]) -> SolutionFile:
    found = parse_asl_sol_file(io.StringIO("\n".join(lines) + "\n"))
    values, duals = (
        {str(k): _number(x) for k, x in enumerate(part)} for part in (found.primals, found.duals)
    )
    reduced_costs: Numbers = defaultdict(float)
    for name in ("ipopt_zL_out", "ipopt_zU_out"):
        for place, number in found.var_suffixes.get(name, {}).items():
            reduced_costs[str(place)] += _number(number)
    source, ending = (
        "ipopt" if "ipopt" in found.message.lower() else "ampl",
        _ending(found.message, found.solve_code < 200),
    )
    return SolutionFile(source, ending, values, duals, reduced_costs)
