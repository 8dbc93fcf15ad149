"""K and an inverse of K + rho I, kept from one fit of a sequence to the next.

Both only steer the solver. The certificate evaluates K anew.
"""

from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from ...kernels.gram import DenseGram, Gram, in_memory
from .. import constants as tuned
from .inverses import Inverse, shifted_inverse

_filled: WeakValueDictionary[str, Store] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class _Kept:
    """`inverse` is that of `matrix` / `growth` + `rho` I, since units change along a path."""

    source: Gram
    matrix: Gram
    inverse: Inverse | None = None
    rho: float = 0.0
    growth: float = 1.0


class Store:
    """Results hold one. Only the one in latest use has contents, so that they cannot pile up."""

    def __init__(self) -> None:
        self._kept: _Kept | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Store, ()

    def in_memory(self, gram: Gram, most_rows: float) -> Gram:
        kept, self._kept = self._kept, None
        if kept and (factor := gram.multiple_of(kept.source)):
            matrix = kept.matrix if factor == 1 else kept.matrix.scaled(factor)
            kept = replace(kept, source=gram, matrix=matrix, growth=kept.growth * factor)
        else:
            del kept
            kept = _Kept(gram, in_memory(gram, most_rows))
        if len(gram) <= tuned.MOST_KEPT_ROWS:
            _filled.get("store", self)._kept = None
            _filled["store"], self._kept = self, kept
        return kept.matrix

    def has_inverse(self, gram: Gram) -> bool:
        kept = self._kept
        return bool(kept and kept.matrix is gram and kept.inverse)

    def inverse_near(self, gram: Gram, rho: float, outputs: int) -> tuple[Inverse, float]:
        """One for about this rho, and its own rho."""
        kept = self._kept
        if not (kept and kept.matrix is gram and isinstance(gram, DenseGram)):
            return shifted_inverse(gram, rho, outputs), rho
        if old := kept.inverse:
            growth, drift = kept.growth, rho / (kept.rho * kept.growth)
            if 1 / tuned.KEPT_RHO < drift < tuned.KEPT_RHO:
                return old if growth == 1 else lambda V: old(V) / growth, kept.rho * growth
            rho *= tuned.RHO_LEAD ** (1 if drift > 1 else -1)  # it will drift on
        inverse = shifted_inverse(gram, rho, outputs)
        self._kept = replace(kept, inverse=inverse, rho=rho, growth=1.0)
        return inverse, rho
