"""Find the solver that a user names, or those that could do a job."""

from __future__ import annotations

import logging
import shutil
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyomo.common import Executable
from pyomo.common.log import LoggingIntercept
from pyomo.common.tee import capture_output
from pyomo.environ import SolverFactory

from ...errors import InputError, SolverUnavailableError, UnsupportedModelError
from ...version import BUILT_IN
from ..guard import pyomo_section
from .facts import SOLVERS, SolverFacts, describe, facts_for
from .interfaces import interface_of, with_legacy_api

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Solver:
    """A solver that is installed: by the name of its Pyomo interface, or as the user's object."""

    name: str
    facts: SolverFacts
    interface: str | None = None
    given: Any = None

    def instance(self) -> Any:
        return _made(str(self.interface)) if self.given is None else self.given

    def version(self) -> str:
        with silenced(), suppress(Exception):  # not every interface can say
            return ".".join(map(str, self.instance().version()))
        return ""


@contextmanager
def silenced(active: bool = True) -> Iterator[None]:
    """Swallow what solvers and Pyomo print, log and warn of."""
    with ExitStack() as stack:
        stack.enter_context(pyomo_section())
        if active:
            stack.enter_context(capture_output(capture_fd=True))
            for logger in ("pyomo", "gurobipy"):
                stack.enter_context(LoggingIntercept(module=logger, level=logging.CRITICAL))
            stack.enter_context(warnings.catch_warnings(action="ignore"))
        yield


def _made(interface: str) -> Any:
    # pip puts an executable beside Python, which need not be on PATH.
    own = shutil.which(interface.removeprefix("asl:"), path=sysconfig.get_path("scripts"))
    if own and interface.startswith("asl:") and not shutil.which(interface[4:]):
        return SolverFactory(interface, executable=own)
    return SolverFactory(interface)


def _is_available(solver: Any) -> bool:
    try:
        return bool(solver.available(exception_flag=False))
    except Exception:  # a broken licence or library can raise anything
        return False


def _first_installed(interfaces: tuple[str, ...]) -> str | None:
    with silenced():
        for interface in interfaces:
            first, _, subsolver = interface.partition(":")
            if first in SolverFactory or shutil.which(first):
                # Pyomo remembers where it looked for an executable, and PATH may have changed.
                Executable(subsolver or first).rehash()
                if _is_available(_made(interface)):
                    return interface
    return None


def installed(facts: SolverFacts) -> Solver | None:
    interface = _first_installed(facts.interfaces)
    return None if interface is None else Solver(facts.name, facts, interface)


def find_solver(solver: Any, kind: str, edited: bool) -> Solver:
    """The solver with this name, or this Pyomo solver object, if it can take the model."""
    if isinstance(solver, str):
        facts = facts_for(solver)
        interfaces = facts.interfaces if solver.lower() == facts.name else (solver,)
        found = Solver(solver, facts, _first_installed(interfaces))
        usable = found.interface is not None
    elif callable(getattr(solver, "solve", None)):
        facts = facts_for(interface_of(solver))
        with silenced():
            found = Solver(facts.name, facts, given=with_legacy_api(solver))
            usable = _is_available(found.given)
    else:
        raise InputError(f"solver must be a name or a Pyomo solver object, not {solver!r}")
    if kind not in facts.takes:
        others = alternatives(kind, edited, facts.name)
        if "QP" in facts.takes and not edited:
            others = f"vv.fit(problem, {found.name!r}) solves it as a series of QPs. {others}"
        raise UnsupportedModelError(
            f"{found.name} cannot take this model ({describe(kind)}). {others}"
        )
    if not usable:
        known = (
            facts.name in (own.name for own in SOLVERS)
            or found.name.partition(":")[0] in SolverFactory
        )
        fault = f"is not installed ({facts.install})" if known else "is unknown to Pyomo"
        raise SolverUnavailableError(
            f"solver {found.name!r} {fault}. {alternatives(kind, edited, facts.name)}"
        )
    return found


def capable(kind: str, first: str, only: tuple[str, ...] | None = None) -> Iterator[Solver]:
    """The installed solvers that take this kind of model: `first`, then in the table's order."""
    for facts in sorted(SOLVERS, key=lambda facts: facts.name != first):
        wanted = kind in facts.takes and (only is None or facts.name in only)
        if wanted and (solver := installed(facts)):
            yield solver


def alternatives(kind: str, edited: bool, besides: str) -> str:
    """A sentence on what else would work."""
    others = [facts for facts in SOLVERS if kind in facts.takes and facts.name != besides]
    here = [facts.name for facts in others if installed(facts)] + ([] if edited else [BUILT_IN])
    missing = [f"{facts.name} ({facts.install})" for facts in others if facts.name not in here]
    sentences = [f"Installed solvers that can take it: {', '.join(here)}."] if here else []
    if missing:
        sentences.append(f"You could install {' or '.join(missing[:2])}.")
    return " ".join(sentences)


def available_solvers() -> pandas.DataFrame:
    """One row per solver: whether it is installed, what it takes, and how to get it."""
    import pandas

    rows = [(BUILT_IN, True, BUILT_IN, "any unedited model", "", "built in")]
    for facts in SOLVERS:
        interface = _first_installed(facts.interfaces)
        known = (", ".join(facts.takes), facts.free_edition, facts.install)
        rows.append((facts.name, interface is not None, interface or "", *known))
    columns = ["solver", "available", "interface", "takes", "free_edition", "install"]
    return pandas.DataFrame(rows, columns=columns)
