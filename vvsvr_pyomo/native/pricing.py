"""Which rows a working set starts from, and which it should take in next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.arrays import Array, Indices, Mask, evenly_spaced
from ..kernels.gram import DenseGram, pivoted_cholesky
from ..problems.form import Candidate, StandardForm
from ..problems.kkt import reduced_costs
from ..problems.norms import inner, row_maxima, row_norms
from . import constants as tuned
from .constants import FIRST_ROWS
from .linalg import add_to_diagonal, cholesky, cholesky_inverse


def first_rows(form: StandardForm) -> Indices:
    """Rows that span the kernel's features, filled up evenly if it has few."""
    sample = evenly_spaced(form.n_samples, 6 * FIRST_ROWS)
    gram = DenseGram(form.gram.subset(sample).whole())
    pivots = pivoted_cholesky(gram, FIRST_ROWS, give_up=False)[1]
    return np.union1d(sample[pivots], evenly_spaced(form.n_samples, FIRST_ROWS - len(pivots)))


def looks_noisy(form: StandardForm) -> bool:
    """Whether many rows will be support vectors, by a ridge regression's errors on a sample."""
    sample = evenly_spaced(form.n_samples, tuned.PROBE_ROWS)
    Y, K = form.Y[sample], form.gram.subset(sample).whole()
    ridge = len(sample) / form.n_samples / form.cost.mean() + 1e-4 * K.diagonal().mean()
    inverse = cholesky_inverse(cholesky(add_to_diagonal(K + 1, ridge + 1e-9)))
    sizes = form.loss.norm(inverse @ Y / inverse.diagonal()[:, None])
    least = max(form.loss.epsilon, tuned.NOISY_ERROR * form.loss.norm(Y).mean())
    return bool((row_maxima(sizes) > least).mean() > tuned.OUTSIDE_SHARE)


@dataclass(frozen=True, eq=False)
class Prices:
    """What a working set's solution means for all rows."""

    form: StandardForm
    reduced_cost: Array  # positive where a row should be a support vector
    directions: Array  # which way each row pulls its coefficient
    outside: Mask  # true for the rows that are not in the working set
    gap: float  # what those rows add to the relative gap
    noise: float = 0.0  # the violation that the solve has left inside it, where that is known

    @classmethod
    def of(
        cls,
        form: StandardForm,
        candidate: Candidate,
        rows: Indices,
        among: Indices | None = None,
        within: float = 0.0,
    ) -> Prices:
        """Each reduced cost may be off by `within`, in units of the error or of D."""
        fitted = form.gram.times_within(candidate.coef, 0 if form.D else within)
        errors = form.errors(fitted, candidate.bias)
        by_entry, directions = reduced_costs(form, candidate, errors, among, within)
        by_row = row_maxima(by_entry)
        outside = np.ones(form.n_rows, bool)
        outside[rows] = False
        if form.penalty.selects_rows:
            return cls(
                form,
                by_row,
                directions,
                outside,
                by_row[outside].max(initial=0),
                by_row[rows].max(initial=0),
            )
        losses = form.loss.value(np.maximum(by_entry, 0) * form.loss.epsilon, form.cost)
        losses[form.n_samples :] = 0
        objective = form.h * inner(candidate.coef[rows], fitted[rows]) + losses.sum()
        losses[rows] = 0
        return cls(form, by_row, directions, outside, losses.sum() / max(objective, 1e-300))

    @cached_property
    def violators(self) -> Indices:
        return np.flatnonzero(self.outside & (self.reduced_cost > 0))

    @cached_property
    def worst(self) -> float:
        return float(self.reduced_cost[self.violators].max(initial=0))

    @property
    def misfit(self) -> float:
        """The mean violation of the rows outside: the error on unseen data."""
        return float(self.reduced_cost[self.violators].sum() / self.outside.sum())

    @property
    def threshold(self) -> float:
        """A row with a reduced cost above this may be a support vector after the next round."""
        return -float(np.clip(tuned.NEAR_SHARE * self.worst, tuned.NEAREST, tuned.FARTHEST))

    def shortlist(self, count: int) -> Indices:
        """The worst violators, and as many from all over the edge of the tube."""
        worst = np.argpartition(-self.reduced_cost, count // 2)[: count // 2]
        near = np.flatnonzero(self.reduced_cost > -max(self.worst, tuned.FARTHEST))
        return np.union1d(worst, near[evenly_spaced(len(near), count // 2)])

    def new_rows(self, count: int, choice: int) -> Indices:
        """Up to `count` rows to add, chosen from about `choice` times as many.

        The worst violators are each other's neighbours, and one of them will do: each row that
        is chosen lowers the scores of those that pull the same way from nearby.
        """
        pool = np.flatnonzero(self.outside & (self.reduced_cost > self.threshold))
        share = (
            count // 2
            if count > tuned.MAX_WEIGHED_ROWS
            else min(choice * count, tuned.MAX_POOL) // 2
        )
        if len(pool) > 2 * share:
            worst = pool[np.argpartition(-self.reduced_cost[pool], share)[:share]]
            pool = np.union1d(worst, self.violators[evenly_spaced(len(self.violators), share)])
        if count > tuned.MAX_WEIGHED_ROWS or not len(pool):
            return pool
        K, directions = self.form.gram.subset(pool).whole(), self.directions[pool]
        directions /= row_norms(directions, 2) * np.sqrt(K.diagonal())[:, None] + 1e-100
        K *= directions @ directions.T
        K *= np.maximum(K, 0)
        novelty = 1 - K * K
        np.fill_diagonal(novelty, 0)
        scores = np.maximum(
            self.reduced_cost[pool], 0.01 * (self.reduced_cost[pool] - self.threshold)
        )
        least = tuned.LEAST_SCORE * scores.max()
        chosen: list[np.intp] = []
        while len(chosen) < count and scores[best := scores.argmax()] > least:
            chosen.append(best)
            scores *= novelty[best]
        return pool[chosen]
