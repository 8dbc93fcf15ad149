"""The one table of what each solver takes and needs. docs/solvers.md gives the reasons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

Options = dict[str, Any]

LINEAR = ("LP", "MILP")
CONVEX = ("LP", "QP", "QCP")
CONTINUOUS = (*CONVEX, "NLP")
CONVEX_MIXED = (*CONVEX, *(f"MI{kind}" for kind in CONVEX))
EVERYTHING = (*CONVEX_MIXED, "NLP", "MINLP")
KIND_WORDS = {
    "LP": "linear",
    "QP": "a quadratic objective",
    "QCP": "quadratic constraints (cones)",
    "NLP": "nonlinear terms",
}


@dataclass(frozen=True)
class SolverFacts:
    """`interfaces` are Pyomo's names, best first. `attempts` are tried until one is certified.

    `other_interfaces` are used when they are named, and say what they take if that differs. The
    three functions ask the maker's own model object what Pyomo's older interfaces do not pass on.
    """

    name: str
    interfaces: tuple[str, ...]
    takes: tuple[str, ...]
    install: str
    time_option: str | None = None
    options: Options = field(default_factory=dict)
    attempts: tuple[Options, ...] = ({},)
    search_options: Options = field(default_factory=dict)  # the one attempt at an LP or a search
    suffixes: tuple[str, ...] = ("dual", "rc")
    patience: float = 120  # seconds for a small model, where the user sets no limit
    gram_style: str = "auto"  # how `fit` writes K for it
    prefers: str = ""  # the formulation that `fit` gives it, where that fits
    free_edition: str = ""
    other_interfaces: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    gap_option: str | None = None
    always_proves_bound: bool = False  # it branches on continuous models too
    was_interrupted: Callable[[Any], bool] | None = None
    proved_bound: Callable[[Any], float] | None = None
    iterations: Callable[[Any], float] | None = None


def _clarabel_tolerances(size: float) -> Options:
    return dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), size)


IPOPT_OPTIONS = {"bound_relax_factor": 0, "tol": 1e-9}
IPOPT_ATTEMPTS: tuple[Options, ...] = (
    {"mu_strategy": "adaptive", "max_iter": 200},
    {"mu_strategy": "monotone"},
    {"mu_strategy": "monotone", "tol": 1e-17, "max_iter": 300},
)

SOLVERS = (
    SolverFacts(
        "clarabel",
        ("clarabel",),
        CONVEX,
        "pip install clarabel",
        "time_limit",
        attempts=(
            _clarabel_tolerances(1e-10),
            _clarabel_tolerances(1e-13) | {"static_regularization_constant": 1e-12},
            _clarabel_tolerances(1e-10) | {"equilibrate_enable": False, "max_step_fraction": 0.9},
        ),
        search_options=_clarabel_tolerances(1e-10),
    ),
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
        search_options={"mip_rel_gap": 1e-7, "mip_abs_gap": 0.0},
        other_interfaces={"appsi_highs": LINEAR},
        gap_option="mip_rel_gap",
        iterations=lambda model: sum(
            max(getattr(model.getInfo(), f"{method}_iteration_count"), 0)
            for method in ("ipm", "qp", "simplex")
        ),
    ),
    SolverFacts(
        "ipopt",
        ("ipopt",),
        CONTINUOUS,
        "conda install -c conda-forge ipopt, and put its executable on PATH",
        "max_wall_time",
        IPOPT_OPTIONS,
        IPOPT_ATTEMPTS,
        suffixes=("dual", "ipopt_zL_out", "ipopt_zU_out"),
        prefers="dual_pnorm",
        other_interfaces=dict.fromkeys(("ipopt_v2", "appsi_ipopt", "cyipopt")),
    ),
    SolverFacts(
        "pounce",
        ("asl:pounce",),
        CONTINUOUS,
        "pip install pounce-solver",
        "max_wall_time",
        IPOPT_OPTIONS,
        IPOPT_ATTEMPTS,
        suffixes=("dual",),
        prefers="dual_pnorm",
    ),
    SolverFacts(
        "gurobi",
        ("gurobi_direct", "gurobi"),
        CONVEX_MIXED,
        "pip install gurobipy",
        "TimeLimit",
        {"NonConvex": 0, "QCPDual": 1, "BarConvTol": 1e-10, "BarQCPConvTol": 1e-9},
        attempts=({}, {"BarQCPConvTol": 1e-6, "BarHomogeneous": 1, "NumericFocus": 2}),
        search_options={"IntFeasTol": 1e-9, "MIPGap": 1e-7},
        other_interfaces={
            **dict.fromkeys(("gurobi_persistent", "gurobi_persistent_v2", "appsi_gurobi")),
            "gurobi_direct_v2": LINEAR,
            "gurobi_direct_minlp": EVERYTHING,
        },
        gap_option="MIPGap",
        iterations=lambda model: model.BarIterCount + model.IterCount,
        was_interrupted=lambda model: model.Status == 11,
        proved_bound=lambda model: model.ObjBound,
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
        search_options={
            "mip_tolerances_integrality": 0,
            "mip_tolerances_mipgap": 1e-7,
            "mip_tolerances_absmipgap": 0,
        },
        other_interfaces=dict.fromkeys(("cplex_persistent", "appsi_cplex")),
        gap_option="mip_tolerances_mipgap",
        iterations=lambda model: (
            model.solution.progress.get_num_barrier_iterations()
            + model.solution.progress.get_num_iterations()
        ),
        was_interrupted=lambda model: model.solution.get_status() in (13, 113, 114),
        proved_bound=lambda model: model.solution.MIP.get_best_objective(),
        free_edition="1,000 variables and 1,000 rows",
    ),
    SolverFacts(
        "xpress",
        ("xpress_direct",),
        CONVEX_MIXED,
        "pip install xpress",
        "timelimit",
        attempts=(dict.fromkeys(("bargapstop", "barprimalstop", "bardualstop"), 1e-10), {}),
        search_options={"miptol": 1e-9, "miprelstop": 1e-7},
        other_interfaces=dict.fromkeys(
            ("xpress", "xpress_persistent", "xpress_direct_v2", "xpress_persistent_v2")
        ),
        gap_option="miprelstop",
        iterations=lambda model: model.attributes.bariter + model.attributes.simplexiter,
        proved_bound=lambda model: model.attributes.bestbound,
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
        gram_style="factored",
        other_interfaces={"scip_persistent": None},
        gap_option="limits/gap",
        iterations=lambda model: model.getNLPIterations(),
        always_proves_bound=True,
    ),
    SolverFacts(
        "mosek",
        ("mosek_direct",),
        CONVEX_MIXED,
        "pip install mosek, with a licence",
        "dparam.optimizer_max_time",
        other_interfaces=dict.fromkeys(("mosek", "mosek_persistent")),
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


def facts_for(interface: str) -> SolverFacts:
    """The facts of exactly this interface, or of x in "asl:x"; neutral ones for any other."""
    own = interface.lower().removeprefix("asl:")
    for facts in SOLVERS:
        if own in (facts.name, *facts.interfaces, *facts.other_interfaces):
            if own == "gurobi_direct_minlp":
                facts = replace(facts, options={})  # it is asked for to search globally
            return replace(facts, takes=facts.other_interfaces.get(own) or facts.takes)
    return SolverFacts(
        interface, (interface,), EVERYTHING, f"install {interface}", suffixes=("dual",)
    )


def describe(kind: str) -> str:
    words = KIND_WORDS[kind.removeprefix("MI")]
    return (
        f"{kind}: {words}{', and integer variables or SOS sets' if kind.startswith('MI') else ''}"
    )
