"""The built-in solver, as a subsolver of the working set and as the polish of other solvers."""

from .._util.arrays import Indices, evenly_spaced
from .._util.memory import memory_bytes
from ..kernels.gram import low_rank, thin_rank
from ..problems.form import Candidate, Normalisation, StandardForm
from .dual.solving import solve_dual
from .effort import Effort
from .scsvr.solving import solve_sparse


class BuiltIn:
    """The solver "vvsvr"."""

    quick = True
    remedy = (
        "Raise epsilon (or D), use a wider or a polynomial kernel, fit fewer rows, or fit an "
        "SCSVRProblem with max_support."
    )

    def takes(self, form: StandardForm, rows: int) -> bool:
        # K, and at the peak of a Newton step up to three more matrices of its size.
        floats = 4 * rows * (form.n_rows if form.lasso else rows)
        if floats < 1e7 or 8 * floats < memory_bytes():
            return True
        sample = form.gram.subset(evenly_spaced(form.n_rows, 8000))
        return not form.lasso and low_rank(sample, int(0.8 * thin_rank(rows))) is not None

    def solve(self, form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
        return (solve_sparse if form.D else solve_dual)(form, start, effort)


def polished(form: StandardForm, start: Candidate, rows: Indices, steps: int) -> Candidate:
    """Solve the KKT equations on these rows by at most `steps` Newton steps."""
    units = Normalisation.of(form)
    form, start = units.form(form), units.apply(start)
    distance = 1e-3 if start.coef.any() else 1.0
    effort = Effort(enough=1e-7, target=1e-13, steps=steps, distance=distance, polishing=True)
    found = BuiltIn().solve(form.restricted(rows), form.narrow(start, rows), effort)
    return units.undo(form.widen(found, rows))
