"""One way to call the solver objects of every generation of Pyomo."""

import math
import ssl  # noqa: F401  (Xpress brings an older OpenSSL, after which this module would not load)
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from pyomo.contrib.appsi.base import LegacySolverInterface
from pyomo.contrib.appsi.base import Solver as AppsiSolver
from pyomo.contrib.solver.common.base import LegacySolverWrapper, SolverBase
from pyomo.environ import ConcreteModel, SolverFactory

from ...errors import InputError
from .facts import Options, SolverFacts


def has_config(instance: Any) -> bool:
    """Whether it is from `pyomo.contrib.solver` or `appsi`, which keep their limits there."""
    return isinstance(instance, SolverBase | AppsiSolver)


def interface_of(instance: Any) -> str:
    """The name under which `SolverFactory` makes such an object."""
    if subsolver := dict(getattr(instance, "options", {})).get("solver"):
        prefix = {"ASL": "asl", "GAMSShell": "gams", "GAMSDirect": "gams"}
        if type(instance).__name__ in prefix:
            return f"{prefix[type(instance).__name__]}:{subsolver}"
    names = {}
    for name in SolverFactory:
        registered = SolverFactory.get_class(name)
        names[registered] = name.strip("_").removesuffix("_shell").removesuffix("_file")
        if issubclass(registered, LegacySolverWrapper | LegacySolverInterface):
            names[registered.__bases__[-1]] = name
    own = (names[kind] for kind in type(instance).__mro__ if kind in names)
    return next(own, str(getattr(instance, "name", None) or type(instance).__name__))


def with_legacy_api(instance: Any) -> Any:
    """The object, or a twin with its settings that `SolverFactory` could have made."""
    if not has_config(instance) or isinstance(
        instance, LegacySolverWrapper | LegacySolverInterface
    ):
        return instance
    wrapper = LegacySolverWrapper if isinstance(instance, SolverBase) else LegacySolverInterface
    twin = type(type(instance).__name__, (wrapper, type(instance)), {})()
    for name, setting in instance.config.items():
        if any(instance.config.get(name).user_values()) or name == "solver_options":
            twin.config[name] = setting
    for name in dir(instance):
        if (
            name.endswith("_options")
            and not name.startswith("_")
            and wrapper is LegacySolverInterface
        ):
            setattr(twin, name, dict(getattr(instance, name)))
    return twin


def own_time_limit(instance: Any) -> float | None:
    return instance.config.time_limit if has_config(instance) else None


def call(
    instance: Any,
    model: ConcreteModel,
    facts: SolverFacts,
    options: tuple[Options, Options],
    seconds: float,
    tee: bool,
) -> Any:
    """Solve without loading. `options` are ours and the user's, which win."""
    ours, theirs = options
    keywords: Options = {"tee": tee, "load_solutions": False}
    if not has_config(instance) and hasattr(instance, "CONFIG"):
        return _call_by_keywords(instance, model, facts, ours | theirs, seconds, keywords)
    if facts.name == "highs":
        _check_highs_options(dict(instance.options.items()) | theirs)
    with ExitStack() as stack:
        if has_config(instance):
            stack.enter_context(_config_kept(instance.config))
            keywords["timelimit"] = seconds
            if any(
                getattr(instance.config, gap, None) is not None for gap in ("rel_gap", "mip_gap")
            ):
                ours = {name: x for name, x in ours.items() if name != facts.gap_option}
        elif facts.name == "ipopt":
            ours = ours | {_ipopt_time_option(instance.executable()): seconds}
            # Ipopt looks at its clock between iterations; Pyomo kills it if one never ends.
            keywords["timelimit"] = 1.2 * seconds + 5
        elif facts.time_option:
            ours = ours | {
                facts.time_option: math.ceil(seconds) if facts.name == "xpress" else seconds
            }
        elif facts.name.startswith("gams"):
            added = [
                f"option reslim={math.ceil(seconds)};",
                *instance.options.get("add_options", []),
            ]
            keywords["add_options"] = added + list(theirs.get("add_options", []))
        else:
            keywords["timelimit"] = math.ceil(seconds)
        stack.enter_context(_with_options(instance, ours, theirs))
        # A persistent interface must be told its model; a used one would keep its spent time.
        if hasattr(instance, "set_instance") and (
            getattr(instance, "_model", None) is not None or hasattr(instance, "has_instance")
        ):
            instance.set_instance(model)
        if facts.name == "xpress" and not has_config(instance):
            _check_xpress_options(instance.options)
        return instance.solve(model, **keywords)


def _call_by_keywords(
    instance: Any, model: Any, facts: SolverFacts, options: Options, seconds: float, usual: Options
) -> Any:
    """For solvers that are written in Python, such as cyipopt and multistart."""
    declared = instance.CONFIG
    keywords = {
        name: x
        for name, x in (usual | {"time_limit": math.ceil(seconds)}).items()
        if name in declared
    }
    if "options" not in declared:
        return instance.solve(model, **keywords | options)
    limit = {"max_cpu_time": float(seconds)} if facts.name == "ipopt" else {}
    return instance.solve(model, **keywords, options=limit | options)


@cache
def _ipopt_time_option(executable: str) -> str:
    """Before 3.14, Ipopt exits on hearing of `max_wall_time`."""
    version = SolverFactory("ipopt", executable=executable).version() or (0,)
    return "max_wall_time" if version >= (3, 14) else "max_cpu_time"


def _check_highs_options(options: Options) -> None:
    """Pyomo would drop a bad one without a word."""
    import highspy

    highs = highspy.Highs()
    for name, setting in options.items():
        with suppress(TypeError):
            if highs.setOptionValue(name, setting) == highspy.HighsStatus.kOk:
                continue
        raise InputError(f"highs has no option {name!r}, or it cannot be {setting!r}")


def _check_xpress_options(options: Options) -> None:
    """Pyomo would only log a warning."""
    import xpress

    for name in options:
        if not hasattr(xpress.controls, name.lower()):
            raise InputError(f"xpress has no option {name!r}")


@contextmanager
def _config_kept(config: Any) -> Iterator[None]:
    """Pyomo's wrapper writes a call's keywords into the object's own settings."""
    written = ("tee", "load_solutions", "time_limit", "raise_exception_on_nonoptimal_result")
    before = {name: config[name] for name in written if name in config}
    try:
        yield
    finally:
        for name, setting in before.items():
            config[name] = setting


@contextmanager
def _with_options(instance: Any, ours: Options, theirs: Options) -> Iterator[None]:
    """Set options for one solve, beneath any that the user's solver object already has."""
    before = dict(instance.options.items())
    taken = {name.lower() for name in (*before, *theirs)}
    added = {name: value for name, value in ours.items() if name.lower() not in taken} | theirs
    try:
        for name, value in added.items():
            instance.options[name] = value
        yield
    finally:
        for name in added:
            if name in before:
                instance.options[name] = before[name]
            elif name in instance.options:
                del instance.options[name]
