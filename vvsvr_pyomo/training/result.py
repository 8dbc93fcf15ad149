"""What `solve`, `fit`, `extract` and `read_solution` return."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import Array, Indices, nonzero_rows
from ..errors import AccuracyWarning, InputError
from ..native.checking import CheckedPoint
from ..native.dual.keeping import Store
from ..predictor.function import Predictor
from ..predictor.shape.findings import Finding, worst_finding
from ..problems.base import Problem
from ..problems.form import Candidate
from ..problems.kkt import conditions
from ..version import BUILT_IN
from .sensitivity import Sensitivity, sensitivity
from .shapes import cuts_table, explain_shape, shape_table
from .status import Evidence, decide_status

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A checked answer. `objective`, `lower_bound` and `gap` are those of `predictor`."""

    problem: Problem
    solver: str
    status: str
    objective: float
    lower_bound: float | None = None
    gap: float | None = None
    raw_gap: float | None = None
    coef: Array
    bias: Array
    bias_estimates: dict[str, Array]
    predictor: Predictor
    timings: dict[str, float]
    reduced_costs: dict[str, Array] = field(default_factory=dict)
    iterations: int | None = None
    edited: bool = False
    message: str = ""
    _duals: dict[str, Array] | None = None  # the solver's own, if it solved the whole model
    _claimed_optimal: bool = True  # by the solver
    _point: Candidate
    _errors: Array
    _evidence: Evidence
    _findings: Sequence[Finding] = ()
    _store: Store = field(default_factory=Store)  # for the fits that start from this one

    @classmethod
    def of(
        cls,
        problem: Problem,
        coef: Array,
        bias: Array,
        estimates: dict[str, Array],
        at: Array | None,
        **fields: Any,
    ) -> Result:
        """From a coefficient for each row of `whole_form`, and then for each `at` point."""
        stated = {route: problem.stated_bias(coef, b, at) for route, b in estimates.items()}
        fields |= {"bias": problem.stated_bias(coef, bias, at), "bias_estimates": stated}
        by_row = by_user_row(problem, coef[: problem.form.n_rows])
        return cls(
            problem=problem, coef=by_row, predictor=problem.predictor(coef, bias, at), **fields
        )

    @cached_property
    def support(self) -> Indices:
        """The rows whose coefficients are not zero."""
        return nonzero_rows(self.coef)

    @cached_property
    def duals(self) -> dict[str, Array]:
        """The multipliers by constraint. After `fit` they are those of the default formulation."""
        if self._duals is not None:
            return self._duals
        from ..modeling.readings import Optimum
        from ..modeling.registry import find_formulation

        form = self.problem.whole_form
        solution = find_formulation(form, None).solution
        known = solution(Optimum(form, self._point, self._errors, None)).duals if solution else {}
        return {
            name: array if name == "balance" else by_user_row(self.problem, array)
            for name, array in known.items()
            if array.size
        }

    @cached_property
    def shape(self) -> pandas.DataFrame:
        """One row for each shape constraint and output, with its proven worst value."""
        return shape_table(self.predictor, self.problem, self._findings, self.cuts)

    @cached_property
    def cuts(self) -> pandas.DataFrame:
        """The points at which the shape constraints are imposed: the model's rows `shape`."""
        return cuts_table(self.predictor, self.problem, self._point.coef)

    def with_findings(self, findings: Sequence[Finding], tol: float) -> Result:
        """With what is known of the shape constraints, and the status that follows."""
        evidence = replace(self._evidence, shape=worst_finding(findings).verdict)
        status, message = decide_status(evidence, tol), self.message
        if evidence.shape != "proven":
            why = explain_shape(self.predictor, self.problem, findings, evidence.out_of_time)
            message = f"{message} {why}".strip()
        # The objective of a function that breaks its shape says nothing of the optimum.
        gap = np.inf if evidence.shape == "violated" and self.gap is not None else self.gap
        known: dict[str, Any] = {"_evidence": evidence, "_findings": findings}
        return replace(self, status=status, message=message, gap=gap, **known)

    def sensitivity(self) -> Sensitivity:
        """The derivatives of `objective` by `C`, `epsilon`, `D` and each entry of `Y`.

        Each is per unit of the argument as you gave it, so `Y` is in your units.
        """
        if self.edited:
            raise InputError("sensitivity() is of an unedited problem; for this model read duals")
        return sensitivity(self.problem, self._point, self._errors)

    def predict(self, X: Any) -> Array:
        return self.predictor.predict(X)

    def kkt(self) -> pandas.DataFrame:
        """One row per sample: `state`, `coef_norm`, `error_norm` and `violation`.

        A row of weight 0 is not in the problem: its state is "zero", and it has no error.
        """
        import pandas

        form, data = self.problem.form, slice(self.problem.form.n_rows)
        known = conditions(form, self._point.on_rows(data), self._errors[data])
        table = pandas.DataFrame(vars(known), form.labels)
        table = table.reindex(pandas.RangeIndex(self.problem.n_samples, name="sample"))
        return table.fillna({"state": "zero", "coef_norm": 0.0, "violation": 0.0})

    def __repr__(self) -> str:
        gap = "none: the model was edited" if self.gap is None else f"{self.gap:.1e}"
        lines = {
            "status": self.status,
            "objective": f"{self.objective:.7g}",
            "gap": gap,
            "support": f"{len(self.support)} of {self.problem.n_samples} rows",
            "bias": np.array2string(self.bias, precision=5, threshold=10),
            "solver": self.solver,
        }
        body = "".join(f"\n  {name:<10} {text}" for name, text in lines.items())
        return f"Result of {type(self.problem).__name__}{body}"


def by_user_row(problem: Problem, values: Array) -> Array:
    """Values for the rows in use, with zeros put back for the rows of weight 0."""
    if len(values) == problem.n_samples:
        return values
    whole = np.zeros((problem.n_samples, *values.shape[1:]))
    whole[problem.form.labels] = values
    return whole


def certified_result(
    problem: Problem, final: CheckedPoint, evidence: Evidence, tol: float, **details: Any
) -> Result:
    """The result for an unedited problem, whose evidence is a certificate's gap."""
    status = decide_status(evidence, tol)
    certificate, point = final.certificate, final.candidate
    if status not in ("optimal", "heuristic"):
        details["message"] = _explain(problem, evidence, tol, details["solver"])
    objective = certificate.objective if certificate.gap <= tol else certificate.plain_objective
    details |= {"status": status, "objective": objective, "lower_bound": certificate.lower_bound}
    details |= {"gap": certificate.gap, "raw_gap": final.raw.gap}
    details |= {"_evidence": evidence, "_point": point, "_errors": final.errors}
    return Result.of(problem, point.coef, point.bias, final.bias_estimates, None, **details)


def _explain(problem: Problem, evidence: Evidence, tol: float, solver: str) -> str:
    if evidence.out_of_time:
        advice = "Allow more time with time_limit."
    elif solver != BUILT_IN:
        advice = "Try vv.fit(problem), which rescales the problem, or another solver."
    elif not problem.standardize:
        advice = "Double precision may not allow more; try standardize=True or a smaller C."
    else:
        advice = "Double precision may not allow more; try a smaller C."
    return f"{solver} reached a gap of {evidence.gap:.1e}, not {tol:g}. {advice}"


def warned(result: Result, stacklevel: int = 4) -> Result:
    """The result, with a warning at the user's call if its status calls for one."""
    if result.status not in ("optimal", "heuristic"):
        warnings.warn(f"{result.status}: {result.message}", AccuracyWarning, stacklevel=stacklevel)
    return result
