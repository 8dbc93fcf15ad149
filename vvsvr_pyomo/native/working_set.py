"""Solve on a few rows, price all rows, add those that violate, and repeat. For any subsolver."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import Array, Indices, evenly_spaced, nonzero_rows
from ..errors import TimeLimitError, TooLargeError
from ..gram import DenseGram, low_rank, pivoted_cholesky
from ..problems.certificate import inner
from ..problems.form import Candidate, StandardForm
from ..problems.kkt import pressure
from ..problems.loss import row_norms
from .dual import max_rank
from .effort import Effort
from .newton import STATS
import os
FIRST_ROWS = int(os.environ.get("FIRST",30)); ADD=int(os.environ.get("ADD",30)); DROP=float(os.environ.get("DROP",.3)); LOOSE=float(os.environ.get("LOOSE",.01)); NEAR=float(os.environ.get("NEAR",.02))
POOL=1.5;GR=.7;GS=1.5;STUB=.55
# SCSVR prices with all of K, so up to this size (32 MB) K is kept between rounds.
MAX_CACHED_ROWS = 2048


class Subsolver(Protocol):
    """What the loop needs of a solver."""

    remedy: str  # what the user can do about a job that is too large

    def takes(self, form: StandardForm, rows: int) -> bool:
        """Whether it can hold a working set of this many rows."""

    def solve(self, form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
        """Solve a restricted problem, with exact zeros off the support."""


def solve_by_working_set(
    form: StandardForm, subsolver: Subsolver, effort: Effort, exact: bool
) -> Candidate:
    """`form` must be normalised. An `exact` subsolver ignores requests for a rough answer."""
    size = form.n_rows
    if form.lasso:
        form = _with_cached_kernel(form)
    all_support = not form.lasso and (form.D > 0 or form.loss.epsilon == 0)
    rows = np.arange(size) if all_support or size <= 1.5 * FIRST_ROWS else _first_rows(form)
    drops = np.zeros(size, np.int8)
    candidate, distance, rough, misfit_before = None, float(os.environ.get('D0',.3)), not exact, np.inf
    while True:
        STATS["rounds"]+=1
        if not subsolver.takes(form, len(rows)):
            raise _too_large(len(rows), subsolver)
        rough = rough and len(rows) < size
        asked = replace(effort, rough=rough, distance=distance)
        start = candidate and form.narrow(candidate, rows)
        try:
            found = subsolver.solve(form.restricted(rows), start, asked)
        except TimeLimitError:
            if candidate is None:
                raise
            return candidate
        candidate = form.widen(found, rows)
        if len(rows) == size or effort.clock.expired:
            return candidate

        prices = _price(form, candidate, rows)
        violators = np.count_nonzero(prices.pressure[prices.outside] > 0)
        if os.environ.get("DBW"): print("round",len(rows),len(nonzero_rows(found.coef)),violators,prices.gap,distance,rough,prices.pressure[prices.outside].clip(0).mean(),STATS)
        effort.clock.report(f"{len(rows):,} rows in the working set, {violators:,} to add")
        if prices.gap <= effort.enough / 10:
            if not rough:
                return candidate
        worst = prices.pressure[prices.outside].max()
        distance = max(worst * (form.loss.epsilon if not form.D else 1), distance / 10, 1e-4)
        rough = rough and worst > LOOSE
        support = nonzero_rows(candidate.coef)
        misfit = prices.pressure[prices.outside].clip(0).mean()
        stubborn = misfit > STUB * misfit_before and not form.lasso
        if stubborn and violators > size / 5 and len(rows) > size / 16:
            if subsolver.takes(form, size):
                rows = np.arange(size)
                continue
        if stubborn and misfit > 0.9 * misfit_before and len(support) > 2000 and not subsolver.takes(form, violators // 2):
            raise _too_large(violators // 2, subsolver)
        misfit_before = misfit
        idle = rows[~candidate.coef[rows].any(axis=1) & (drops[rows] < 3)]
        idle = idle[np.argsort(-prices.pressure[idle])][3 + int(DROP*len(support)) :]
        idle = idle[prices.pressure[idle] < 0]
        # A row is dropped at most three times, so the loop cannot cycle.
        drops[idle] += 1
        added = _spread(form, prices, max(ADD, int((GS if stubborn else GR)*len(support))))
        rows = np.union1d(np.setdiff1d(rows, idle, assume_unique=True), added)


def _too_large(rows: int, subsolver: Subsolver) -> TooLargeError:
    return TooLargeError(
        f"this fit has about {rows:,} support vectors or more, too many to hold. {subsolver.remedy}"
    )


def _with_cached_kernel(form: StandardForm) -> StandardForm:
    if form.n_rows <= MAX_CACHED_ROWS:
        return replace(form, gram=DenseGram(form.gram.whole()))
    return replace(form, gram=low_rank(form.gram, max_rank(form.n_rows) // 2) or form.gram)


def _first_rows(form: StandardForm) -> Indices:
    """Rows that span the kernel's features, filled up evenly if it has few."""
    sample = evenly_spaced(form.n_rows, 10 * FIRST_ROWS)
    pivots = pivoted_cholesky(DenseGram(form.gram.subset(sample).whole()), FIRST_ROWS, give_up=False)[1]
    return np.union1d(sample[pivots], evenly_spaced(form.n_rows, FIRST_ROWS - len(pivots) or 1))


@dataclass(frozen=True, eq=False)
class _Prices:
    pressure: Array  # positive where a row should be a support vector
    directions: Array  # which way each row pulls its coefficient
    outside: Array  # true for rows that are not in the working set
    gap: float  # what those rows add to the relative gap


def _price(form: StandardForm, candidate: Candidate, rows: Indices) -> _Prices:
    fitted = form.gram.times(candidate.coef)
    errors = form.Y - candidate.bias
    errors -= fitted
    by_entry, directions = pressure(form, candidate, errors)
    by_row = by_entry[:, 0] if by_entry.shape[1] == 1 else by_entry.max(axis=1)
    outside = np.ones(form.n_rows, bool)
    outside[rows] = False
    if form.lasso:
        return _Prices(by_row, directions, outside, max(by_row[outside].max(), 0))
    losses = form.cost * (np.maximum(by_entry, 0) * form.loss.epsilon) ** form.loss.power
    objective = form.h * inner(candidate.coef[rows], fitted[rows]) + losses.sum()
    losses[rows] = 0
    return _Prices(by_row, directions, outside, losses.sum() / max(objective, 1e-300))


def _spread(form: StandardForm, prices: _Prices, count: int) -> Indices:
    """Up to `count` rows to add. The worst violators are neighbours, and one of them will do."""
    scores = np.where(prices.outside, prices.pressure + NEAR, 0)
    pool = np.flatnonzero(scores > 0)
    if len(pool) <= count:
        return pool
    share = count // 2 if count > 200 else max(int(POOL * count), 60)
    worst = pool[np.argpartition(-scores[pool], min(share, len(pool) - 1))[:share]]
    violators = pool[prices.pressure[pool] > 0]
    pool = np.union1d(worst, violators[evenly_spaced(len(violators), share)])
    if count > 200:
        return pool
    K = form.gram.subset(pool).whole()
    directions = prices.directions[pool]
    directions = directions / (row_norms(directions, 2) * np.sqrt(K.diagonal())[:, None] + 1e-100)
    K *= directions @ directions.T
    K *= np.maximum(K, 0)
    novelty = 1 - K * K
    np.fill_diagonal(novelty, 0)
    scores, chosen = np.maximum(prices.pressure[pool], 0) + 1e-3*scores[pool], []
    for _ in range(min(count, len(pool))):
        chosen.append(best := scores.argmax())
        scores *= novelty[best]
    return pool[chosen]
