"""SCSVR's prices need a pass over K, so most rounds price only a list of likely centers."""

import numpy as np

from .._util.arrays import Indices, evenly_spaced
from ..problems.form import Candidate, StandardForm
from . import constants as tuned
from .pricing import Prices


class CandidateCenters:
    """The list starts as a sample. Whenever its rows are settled, a rough pass draws it anew."""

    def __init__(self, form: StandardForm, gap: float) -> None:
        self._form, self._gap = form, gap
        self._count = min(tuned.SHORTLIST, int(tuned.LISTED_SHARE * form.n_rows))
        self._listed = evenly_spaced(form.n_rows, self._count)
        self._redraw_below = tuned.FIRST_LIST_VIOLATION

    def prices(self, candidate: Candidate, rows: Indices) -> Prices:
        form = self._form
        # A list costs rounds, so it only pays while a round is cheaper than a pass.
        steps = 1 if form.loss.is_smooth else tuned.INTERIOR_STEPS
        if len(rows) < self._count / 2 and steps * len(rows) ** 2 < tuned.PASS_WORK * form.n_rows:
            prices = Prices.of(form, candidate, rows, np.union1d(rows, self._listed))
            if prices.gap > max(self._redraw_below, prices.noise):
                return prices
        prices = Prices.of(form, candidate, rows, within=tuned.LISTED_NEAR / 10)
        best = np.argpartition(-prices.reduced_cost, self._count)[: self._count]
        self._listed = np.union1d(best, np.flatnonzero(prices.reduced_cost > -tuned.LISTED_NEAR))
        self._redraw_below = self._gap
        if prices.gap < tuned.LISTED_NEAR:
            return Prices.of(form, candidate, rows, np.union1d(rows, self._listed))
        return prices
