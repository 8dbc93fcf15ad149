"""The built-in solver, as a subsolver of the working set and as the polish of other solvers."""

from .._util.arrays import Indices, evenly_spaced
from ..kernels.gram import low_rank, thin_rank
from ..problems.form import Candidate, Normalisation, StandardForm
from ..version import BUILT_IN
from .constants import LEAST_SKETCH_RANK, POLISH_DISTANCE
from .dual.solving import solve_dual
from .dual.work import can_hold
from .scsvr.solving import solve_scsvr
from .subsolver import Answer, Goal, Start


class BuiltIn:
    """The solver "vvsvr"."""

    name, quick = BUILT_IN, True
    remedy = (
        "Raise epsilon (or D), use a wider or a polynomial kernel, fit fewer rows, or fit an "
        "SCSVRProblem with max_support."
    )

    def takes(self, form: StandardForm, rows: int) -> bool:
        if not form.D:
            return can_hold(rows, min(rows, LEAST_SKETCH_RANK))
        if can_hold(rows, form.n_rows if form.penalty.selects_rows else rows):
            return True
        sample = form.gram.subset(evenly_spaced(form.n_rows, 8000))
        return (
            not form.penalty.selects_rows
            and low_rank(sample, int(0.8 * thin_rank(rows))) is not None
        )

    def solve(self, form: StandardForm, start: Start, goal: Goal) -> Answer:
        return Answer((solve_scsvr if form.D else solve_dual)(form, start, goal))


def polished(form: StandardForm, start: Candidate, rows: Indices, steps: int) -> Candidate:
    """Solve the KKT equations on these rows by at most `steps` Newton steps."""
    units = Normalisation.of(form)
    form, start = units.form(form), units.apply(start)
    first = Start(form.narrow(start, rows), POLISH_DISTANCE if start.coef.any() else 1.0, True)
    answer = BuiltIn().solve(form.restricted(rows), first, Goal(1e-7, 1e-13, max_steps=steps))
    return units.undo(form.widen(answer.candidate, rows))
