"""The one table of what each solver takes and needs. docs/solvers.md gives the reasons."""

from dataclasses import dataclass, field
from typing import Any

Options = dict[str, Any]

CONVEX = ("LP", "QP", "QCP")
CONTINUOUS = (*CONVEX, "NLP")
CONVEX_MIXED = (*CONVEX, *(f"MI{kind}" for kind in CONVEX))
EVERYTHING = (*CONVEX_MIXED, "NLP", "MINLP")


@dataclass(frozen=True)
class SolverFacts:
    """`interfaces` are Pyomo's names, best first. `attempts` are tried until one is certified."""

    name: str
    interfaces: tuple[str, ...]
    takes: tuple[str, ...]
    install: str
    time_option: str | None = None
    options: Options = field(default_factory=dict)
    attempts: tuple[Options, ...] = ({},)
    integer_options: Options = field(default_factory=dict)
    suffixes: tuple[str, ...] = ("dual", "rc")
    patience: float = 120  # seconds for a small model, where the user sets no limit
    gram: str = "auto"  # how `fit` writes K for it
    free_edition: str = ""


SOLVERS = (
    SolverFacts(
        "highs",
        ("highs",),
        ("LP", "QP", "MILP"),
        'pip install "highspy[extras]"',
        "time_limit",
        attempts=(
            {"solver": "hipo", "ipm_optimality_tolerance": 1e-10},
            {"solver": "hipo", "hipo_system": "augmented", "ipm_optimality_tolerance": 1e-9},
            {"solver": "hipo", "hipo_system": "augmented"},
            {"solver": "qpasm", "qp_regularization_value": 0.0},
            {"solver": "qpasm", "qp_regularization_value": 1e-7},
        ),
        patience=8,
    ),
    SolverFacts(
        "ipopt",
        ("ipopt",),
        CONTINUOUS,
        "conda install -c conda-forge ipopt, and put its executable on PATH",
        "max_wall_time",
        {"bound_relax_factor": 0, "tol": 1e-9},
        attempts=(
            {"mu_strategy": "adaptive", "max_iter": 200},
            {"mu_strategy": "monotone"},
            {"mu_strategy": "monotone", "tol": 1e-17, "max_iter": 300},
        ),
        suffixes=("dual", "ipopt_zL_out", "ipopt_zU_out"),
    ),
    SolverFacts(
        "gurobi",
        ("gurobi_direct", "gurobi"),
        CONVEX_MIXED,
        "pip install gurobipy",
        "TimeLimit",
        {"NonConvex": 0, "QCPDual": 1, "BarConvTol": 1e-10, "BarQCPConvTol": 1e-9},
        attempts=({}, {"BarQCPConvTol": 1e-6, "BarHomogeneous": 1, "NumericFocus": 2}),
        integer_options={"IntFeasTol": 1e-9, "MIPGap": 1e-6},
        free_edition="200 variables",
    ),
    SolverFacts(
        "cplex",
        ("cplex_direct", "cplex"),
        CONVEX_MIXED,
        "pip install cplex",
        "timelimit",
        {"barrier_convergetol": 1e-10, "barrier_qcpconvergetol": 1e-9},
        attempts=({}, {"barrier_convergetol": 1e-8, "barrier_qcpconvergetol": 1e-7}),
        integer_options={"mip_tolerances_integrality": 0, "mip_tolerances_mipgap": 1e-6},
        free_edition="1,000 variables and 1,000 rows",
    ),
    SolverFacts(
        "xpress",
        ("xpress_direct",),
        CONVEX_MIXED,
        "pip install xpress",
        "timelimit",
        integer_options={"miptol": 1e-9, "miprelstop": 1e-6},
        free_edition="200 variables plus rows",
    ),
    SolverFacts(
        "scip",
        ("scip_direct", "scip"),
        EVERYTHING,
        "pip install pyscipopt",
        "limits/time",
        {"display/verblevel": 0, "limits/gap": 1e-7},
        attempts=({"limits/stallnodes": 20}, {}),
        suffixes=(),
        patience=30,
        gram="factored",
    ),
    SolverFacts(
        "mosek",
        ("mosek_direct",),
        CONVEX_MIXED,
        "pip install mosek, with a licence",
        "dparam.optimizer_max_time",
    ),
    SolverFacts(
        "knitro",
        ("knitroampl", "knitro_direct"),
        EVERYTHING,
        "pip install knitro, with a licence",
        "maxtime",
        suffixes=("dual",),
    ),
)


def facts_for(name: str) -> SolverFacts:
    """The facts behind a name such as "gurobi_persistent"; neutral ones for an unknown solver."""
    for facts in SOLVERS:
        if facts.name in name.lower():
            return facts
    return SolverFacts(name, (name,), EVERYTHING, f"install {name}", suffixes=("dual",))
