"""What sits beside an exported model, so that reading its solution rebuilds nothing."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo

from ... import problems
from ..._util.arrays import Array, evenly_spaced
from ..._util.atomic import PathLike
from ..._util.documents import Content, Format, read_array
from ...errors import FileFormatError
from ...kernels.base import as_kernel
from ...kernels.names import kernel_content, read_kernel
from ..building import Recipe, balance_gives_bias, is_edited
from ..expressions import sos_set
from ..features import Features
from ..readings import Group, entries_of, groups_of, members
from .formulas import Formula, to_expression, to_formula
from .shapes import shape_content, with_stored_shape

FORMAT = Format("vvsvr-export", version=3)
PROBLEMS = {name: getattr(problems, name) for name in problems.__all__ if name != "Problem"}
# An unedited model has the certificate; a few of its rows only tell its solutions from others'.
SPOT_CHECKS = 10
MAX_ENTRIES = 10**8

Bound = float | None


def companion_path(exported: PathLike) -> Path:
    return Path(f"{Path(exported)}.json")


@dataclass(frozen=True, eq=False)
class Companion:
    """Variables and rows are known by their places in the groups. docs/files.md has the rest."""

    problem: str
    arguments: dict[str, Any]  # with only the rows `samples` of the `n_samples`
    n_samples: int
    samples: list[int]
    kernel: Content | None
    formulation: str
    built: list[str]
    features: Content | None
    at: Any
    variables: list[Group]
    constraints: list[Group]
    bounds: list[tuple[Bound, Bound]]
    fixed: list[tuple[int, float]]
    integers: list[int]
    checks: list[tuple[str, Formula, Bound, Bound]]
    checked_rows: list[int]
    sets: list[tuple[int, list[tuple[int, float]]]]
    objective: Formula | None  # only an edited model's
    maximised: bool
    built_objective: bool
    shape: Content | None = None
    # The file's own names, in its order. They alone depend on its format.
    positional: bool = False
    columns: list[tuple[str, int]] = field(default_factory=list)
    rows: list[tuple[str, int]] = field(default_factory=list)

    @classmethod
    def of(cls, model: pyo.ConcreteModel, recipe: Recipe) -> Companion:
        problem, variables, edited = recipe.problem, entries_of(model, pyo.Var), is_edited(model)
        places = {id(x): k for k, x in enumerate(variables)}
        places |= {id(row): k for k, row in enumerate(entries_of(model, pyo.Constraint))}
        active = set(map(id, model.component_data_objects(pyo.Constraint, active=True)))
        checked = [
            rows[k]
            for _, rows in members(model, pyo.Constraint)
            for k in evenly_spaced(len(rows), len(rows) if edited else SPOT_CHECKS)
            if id(rows[k]) in active
        ]
        (objective,) = model.component_data_objects(pyo.Objective, active=True)
        sets = model.component_data_objects(pyo.SOSConstraint, active=True)
        used, weights = problem.form.labels, problem.sample_weight
        arguments = {name: "inf" if x == math.inf else x for name, x in problem.parameters.items()}
        arguments |= {"input_names": problem.input_names, "output_names": problem.output_names}
        arguments |= {
            "Y": problem.Y[used],
            "standardize": bool(problem.standardize),
            "levels": problem.levels,
        }
        arguments["X"] = problem.X[used if problem.kernel.takes_points else np.ix_(used, used)]
        return cls(
            problem=next(name for name, kind in PROBLEMS.items() if isinstance(problem, kind)),
            arguments=arguments | ({} if weights is None else {"sample_weight": weights[used]}),
            n_samples=problem.n_samples,
            samples=used.tolist(),
            kernel=kernel_content(problem.kernel),
            formulation=recipe.formulation,
            built=sorted(recipe.built),
            features=asdict(recipe.factor) if recipe.factor and "W" in recipe.built else None,
            at=recipe.at,
            variables=groups_of(model, pyo.Var),
            constraints=groups_of(model, pyo.Constraint),
            bounds=[x.bounds for x in variables],
            fixed=[(places[id(x)], float(x.value)) for x in variables if x.fixed],
            integers=[places[id(x)] for x in variables if x.is_integer()],
            checks=[(row.name, to_formula(row.body, places), row.lb, row.ub) for row in checked],
            checked_rows=[places[id(row)] for row in checked],
            sets=[(sos.level, [(places[id(x)], w) for x, w in sos.get_items()]) for sos in sets],
            objective=to_formula(objective.expr, places) if edited else None,
            maximised=objective.sense == pyo.maximize,
            built_objective=balance_gives_bias(model),
            shape=shape_content(problem),
        )

    def content(self) -> Content:
        groups = {key: list(map(asdict, vars(self)[key])) for key in ("variables", "constraints")}
        return vars(self) | groups

    @classmethod
    def from_content(cls, content: Content) -> Companion:
        fields = dict(content)
        for key in ("variables", "constraints"):
            fields[key] = [
                Group(g["name"], tuple(g["shape"]), g["per_sample"]) for g in content[key]
            ]
            if not 0 <= size_of(fields[key]) <= MAX_ENTRIES:
                raise ValueError(f"it counts {size_of(fields[key])} {key}")
        return cls(**(fields if "built" in fields else _from_version_1(fields)))

    def recipe(self, kernel: Any) -> Recipe:
        if self.kernel is None and kernel is None:
            raise FileFormatError("the model's kernel was your own code; pass it as kernel=")
        kernel = as_kernel(kernel) if self.kernel is None else read_kernel(self.kernel)
        arguments, rows = dict(self.arguments), np.array(self.samples, dtype=np.intp)
        for name in ("X", "Y", "sample_weight") if self.n_samples != len(rows) else ():
            # A row of weight 0 goes back in its place, as zeros.
            given, square = (
                np.array(arguments[name], dtype=float),
                name == "X" and not kernel.takes_points,
            )
            shape = (self.n_samples, *((self.n_samples,) if square else given.shape[1:]))
            if math.prod(shape) > MAX_ENTRIES:
                raise ValueError(f"it counts {self.n_samples} rows")
            arguments[name] = np.zeros(shape)
            arguments[name][np.ix_(rows, rows) if square else rows] = given
        problem = PROBLEMS[self.problem](kernel=kernel, **arguments)
        problem = with_stored_shape(problem, self.shape) if self.shape else problem
        at = None if self.at is None else read_array(vars(self), "at", -1, problem.X.shape[1])
        factor = None
        if (stored := self.features) is not None:
            count = problem.whole_form.n_rows + (0 if at is None else len(at))
            L = read_array(stored, "L", count, len(stored["L"][0]))
            factor = Features(L, np.arange(count)[np.array(stored["pivots"], dtype=np.intp)])
        return Recipe(problem, self.formulation, factor, at, 0.0, frozenset(self.built))

    def model_at(self, values: Array) -> pyo.ConcreteModel:
        """The stored rows and objective as a model, whose one variable `x` holds `values`."""
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(len(values)), initialize=dict(enumerate(values.tolist())))
        x = list(model.x.values())
        for variable, bounds in zip(x, self.bounds, strict=True):
            variable.bounds = [None if end is None else float(end) for end in bounds]
        for place in self.integers:
            x[place].domain = pyo.Integers
        for place, _ in self.fixed:
            x[place].fixed = True
        model.row = pyo.Constraint([name for name, *_ in self.checks])
        for name, body, *ends in self.checks:
            low, high = (None if end is None else float(end) for end in ends)
            model.row[name] = (low, to_expression(body, x), high)
        for k, (level, items) in enumerate(self.sets):
            model.add_component(f"SOS set {k}", sos_set(level, [(x[n], w) for n, w in items]))
        sense = pyo.maximize if self.maximised else pyo.minimize
        model.objective = pyo.Objective(expr=to_expression(self.objective or 0, x), sense=sense)
        return model


def _from_version_1(fields: Content) -> Content:
    """It has all rows, was scaled plainly, and says less about an edited model."""
    names = {group.name for group in fields["variables"] + fields["constraints"]}
    is_dual, checks = fields["formulation"].startswith("dual"), list(range(len(fields["checks"])))
    in_order = fields["built_objective"] and len(checks) == size_of(fields["constraints"])
    return fields | {
        "arguments": fields["arguments"] | {"_plain_scaling": True},
        "n_samples": len(fields["arguments"]["X"]),
        "samples": list(range(len(fields["arguments"]["X"]))),
        "built": names - ({"b", "W"} if is_dual else set()),
        "checked_rows": checks if in_order else [],
        "sets": [],
        "maximised": is_dual,
    }


def size_of(groups: list[Group]) -> int:
    return sum(math.prod(group.shape) for group in groups)
