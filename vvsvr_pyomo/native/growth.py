"""Which rows a working set drops and takes in after a round, and when it gives way to all rows."""

import math

import numpy as np

from .._util.arrays import Indices
from ..problems.form import Candidate, StandardForm
from . import constants as tuned
from .holding import holds_rows
from .pricing import Prices
from .subsolver import Subsolver, check_fits


class Growth:
    """It compares each round with the one before."""

    def __init__(self, form: StandardForm, subsolver: Subsolver, first_count: int) -> None:
        self._form, self._subsolver = form, subsolver
        self._drops = np.zeros(form.n_rows, np.int8)
        self._misfit, self._support, self._added = math.inf, 0, first_count

    def next_rows(self, rows: Indices, candidate: Candidate, prices: Prices) -> Indices:
        form, subsolver, size = self._form, self._subsolver, self._form.n_rows
        used, violators = candidate.coef[rows].any(axis=1), len(prices.violators)
        support, by_tube = int(used.sum()), not form.penalty.selects_rows

        # On smooth data the misfit collapses from round to round. On noisy data it stays, the
        # rows that were added stay too, and most violators will end as support vectors.
        stays = by_tube * prices.misfit / max(self._misfit, 1e-300)
        absorbed = support - self._support > tuned.ABSORBED_SHARE * self._added
        is_noisy = stays > tuned.NOISY_MISFIT and absorbed and violators > tuned.NOISY_SHARE * size
        # The built-in solver's memory grows with all rows, so it can refuse them at once.
        if self._needs_all_rows(len(rows), support, violators, is_noisy) and (
            holds_rows(form, subsolver) or subsolver.takes(form, size)
        ):
            check_fits(form, subsolver, size)
            return np.arange(size)
        if stays > tuned.STALLED_MISFIT and support > tuned.CHECKED_SUPPORT:
            check_fits(form, subsolver, violators // 2)

        reduced_costs = prices.reduced_cost[rows]
        kept = used | (reduced_costs > prices.threshold) | (self._drops[rows] >= tuned.MAX_DROPS)
        kept[reduced_costs[rows < form.n_samples].argmax()] = True
        kept |= rows >= form.n_samples
        self._drops[rows[~kept]] += 1
        if_quick = tuned.NEW_ROWS_IF_QUICK if by_tube else tuned.NEW_CENTERS_IF_QUICK
        fewest, choice = if_quick if subsolver.quick else tuned.NEW_ROWS_IF_SLOW
        growth = tuned.NOISY_GROWTH if is_noisy else tuned.GROWTH
        new = prices.new_rows(max(fewest, int(growth * support)), choice)
        self._misfit, self._support, self._added = prices.misfit, support, len(new)
        return np.union1d(rows[kept], new)

    def _needs_all_rows(self, count: int, support: int, violators: int, is_noisy: bool) -> bool:
        size = self._form.n_rows
        is_large = count > tuned.LARGE_SET * size
        if self._form.penalty.selects_rows:
            is_full = count > tuned.MANY_CENTERS and support > tuned.FULL_SET * count
            return (
                self._subsolver.quick
                and is_large
                and is_full
                and violators > tuned.LARGE_SET * size
            )
        has_shown_noise = is_noisy and count > min(tuned.TELLING_SHARE * size, tuned.TELLING_ROWS)
        is_mostly_noise = has_shown_noise and violators > tuned.MOSTLY_NOISE * size
        return is_mostly_noise or (is_large and count + violators > tuned.FULL_SET * size)
