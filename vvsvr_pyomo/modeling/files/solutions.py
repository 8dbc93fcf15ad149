"""Parse the solution files of HiGHS, Gurobi, CPLEX, Xpress, SCIP and AMPL solvers."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from pyomo.common.errors import PyomoException
from pyomo.contrib.solver.solvers.asl_sol_reader import parse_asl_sol_file

from ..._util.atomic import PathLike
from ...errors import FileFormatError, SolverError
from ..solvers.running import Ending

Numbers = dict[str, float]

SUPPORTED = (
    "These are read: HiGHS's style 0, Gurobi's .sol and .json, CPLEX's XML, Xpress's .slx, SCIP's "
    ".sol, and an AMPL solver's .sol as text"
)
SCIPS_OWN = {"quadobjvar", "qmatrixvar", "nlobjvar", "objconstant"}
GUROBI_STATUSES = {
    2: "optimal",
    3: "infeasible",
    4: "infeasible or unbounded",
    5: "unbounded",
    9: "time limit",
}


@dataclass(frozen=True)
class SolutionFile:
    """By name; an AMPL file has none, and its keys are the positions "0", "1" and so on."""

    source: str
    ending: Ending
    values: Numbers
    duals: Numbers = field(default_factory=dict)
    reduced_costs: Numbers = field(default_factory=dict)
    bound: float | None = None
    positional: bool = False
    omits_zeros: bool = False


def parse_solution(path: PathLike) -> SolutionFile:
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace").lstrip()
    parse = next((parse for mark, parse in FORMATS.items() if re.match(mark, text)), None)
    try:
        if not text or (not text.endswith("\n") and parse not in (_cplex, _gurobi_json, None)):
            raise StopIteration
        if parse is None:
            raise FileFormatError(f"{path} is in an unsupported format, or is cut off. {SUPPORTED}")
        return parse(iter([stripped for line in text.splitlines() if (stripped := line.strip())]))
    except FileFormatError:
        raise
    except (StopIteration, ElementTree.ParseError, json.JSONDecodeError) as error:
        raise FileFormatError(f"{path} is truncated or damaged: it ends too early") from error
    except (ValueError, LookupError, TypeError, AssertionError, PyomoException) as error:
        raise FileFormatError(f"{path} is damaged: {error}") from error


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


def _cplex(lines: Iterator[str]) -> SolutionFile:
    solutions = list(ElementTree.fromstring("\n".join(lines)).iter("CPLEXSolution"))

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
    return SolutionFile(source, ending, values, duals, reduced_costs, positional=True)


def _gurobi_json(lines: Iterator[str]) -> SolutionFile:
    """It has the multipliers if it was written with JSONSolDetail=1."""
    document = json.loads("\n".join(lines))
    info = document["SolutionInfo"]

    def numbers(entries: str, name: str, key: str) -> Numbers:
        return {one[name]: _number(one[key]) for one in document.get(entries, ()) if key in one}

    status = GUROBI_STATUSES.get(int(info["Status"]), f"status {info['Status']}")
    ending = _ending(status, status == "optimal")
    if "ObjVal" not in info:
        raise SolverError(f"the solver found no solution: it reports {status!r}")
    return SolutionFile(
        "gurobi",
        ending,
        numbers("Vars", "VarName", "X"),
        numbers("Constrs", "ConstrName", "Pi"),
        numbers("Vars", "VarName", "RC"),
        bound=float(info["ObjBound"]) if "ObjBound" in info else None,
        omits_zeros=True,
    )


def _xpress(lines: Iterator[str]) -> SolutionFile:
    """It has the multipliers if it was written with the flags "dr"."""
    parts: dict[str, Numbers] = defaultdict(dict)
    next(lines)
    while (line := next(lines)) != "ENDATA":
        kind, name, number = line.split()
        parts[kind][name] = _number(number)
    return SolutionFile("xpress", "converged", parts["C"], parts["D"], parts["R"])


def _scip(lines: Iterator[str]) -> SolutionFile:
    """SCIP's shell writes a status first, and its library does not."""
    status = "optimal"
    if (line := next(lines)).startswith("solution status:"):
        status, line = line.partition(":")[2].strip(), next(lines)
    ending = _ending(status, status.startswith(("optimal", "gap limit")))
    if not line.startswith("objective value:"):
        raise SolverError(f"the solver found no solution: it reports {line!r}")
    values = {name: _number(number) for name, number, *_ in map(str.split, lines)}
    own = {name: x for name, x in values.items() if name not in SCIPS_OWN}
    return SolutionFile("scip", ending, own, omits_zeros=True)


# How each kind of file begins.
FORMATS: dict[str, Callable[[Iterator[str]], SolutionFile]] = {
    r"Model status\s*\n(?![\s\S]*\n# Columns -)": _highs,
    r"<[\s\S]{0,500}CPLEX": _cplex,
    r'\{\s*"SolutionInfo"': _gurobi_json,
    r"NAME\b.*\s+C ": _xpress,
    r"solution status:|objective value:|no solution available": _scip,
    r"[^\0]{0,2000}?\nOptions\s": _ampl,
    r"# (Solution|Objective)|\S+[ \t]+[-+.\d]\S*\s*\n": _gurobi,
}
