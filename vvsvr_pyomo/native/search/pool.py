"""The boxes that are still open."""

import numpy as np

from ..._util.arrays import Array


class Pool:
    """Each box is a column: its lower ends, its upper ends and its cut. Slots are used again."""

    def __init__(self, height: int) -> None:
        self._bounds, self._boxes = np.full(1024, np.inf), np.zeros((1024, height))

    def __len__(self) -> int:
        return int(np.count_nonzero(self._bounds < np.inf))

    @property
    def least_bound(self) -> float:
        return float(self._bounds.min())

    def add(self, bounds: Array, boxes: Array) -> None:
        while len(free := np.flatnonzero(self._bounds == np.inf)) < len(bounds):
            self._bounds = np.append(self._bounds, np.full(len(self._bounds), np.inf))
            self._boxes = np.vstack([self._boxes, np.zeros(self._boxes.shape)])
        self._bounds[free[: len(bounds)]], self._boxes[free[: len(bounds)]] = bounds, boxes.T

    def drop_above(self, level: float) -> float:
        """Gives the least bound of those dropped."""
        dropped = self._bounds >= level
        least = float(self._bounds.min(where=dropped, initial=np.inf))
        self._bounds[dropped] = np.inf
        return least

    def take(self, count: int, nearly_closed: bool) -> tuple[Array, Array]:
        """The boxes with the least bounds; or with the greatest, which frees memory soonest."""
        places = np.flatnonzero(self._bounds < np.inf)
        if len(places) > count:
            keys = -self._bounds[places] if nearly_closed else self._bounds[places]
            places = places[np.argpartition(keys, count)[:count]]
        bounds = self._bounds[places]
        self._bounds[places] = np.inf
        return bounds, self._boxes[places].T
