"""`vvsvr optimize`."""

import math
import re
from argparse import Namespace
from collections.abc import Iterable
from operator import eq, ge, le
from typing import Any

import pyomo.environ as pyo

from .._util.levels import level_columns, source_columns, user_columns
from ..decisions import optimizing
from ..decisions.block import embed
from ..errors import InputError
from ..predictor.function import Predictor
from ..predictor.region import given_ranges
from .printing import note, show
from .ranges import Ends, named_range

RELATIONS = {"<=": le, ">=": ge, "==": eq, "=": eq}


def optimize(arguments: Namespace) -> int:
    predictor = Predictor.load(arguments.model)
    design = Design(
        predictor, _ranges(predictor, arguments.region) or arguments.domain or "envelope"
    )
    for text in arguments.values:
        design.restrict(text)
    for name in arguments.integers.split(",") if arguments.integers else ():
        design.inputs[_one_of(name, design.inputs, "--integers")].domain = pyo.Integers
    for text in arguments.limit:
        design.limit(text)
    sense = pyo.minimize if arguments.maximize is None else pyo.maximize
    goal = design.weighted_sum(arguments.minimize or arguments.maximize or "")
    design.model.goal = pyo.Objective(expr=goal, sense=sense)
    outcome = optimizing.optimize(design.model, tol=arguments.tol, time_limit=arguments.time_limit)
    report = {name: getattr(outcome, name) for name in ("status", "objective", "bound", "gap")}
    if outcome.objective is not None:
        report |= design.found()
    show(arguments, report, whole=True)
    if outcome.message:
        note(outcome.message)
    if outcome.status == "infeasible" and not arguments.region:
        note("--region lets a design leave the range of the training rows")
    return 0 if outcome.status == "optimal" else 3


def _input_names(predictor: Predictor) -> tuple[str, ...]:
    return predictor.input_names or tuple(f"x{k + 1}" for k in range(predictor.n_inputs))


def _ranges(predictor: Predictor, texts: list[str] | None) -> dict[str | int, Ends]:
    names, ranges = _input_names(predictor), dict[str | int, Ends]()
    numeric = [x for x in user_columns(names, predictor.levels) if x not in predictor.levels]
    for word, ends in (named_range(text, "--region") for text in texts or ()):
        name = _one_of(word, numeric, "--region")
        if (key := name if predictor.input_names else names.index(name)) in ranges:
            raise InputError(f"--region names {name!r} twice")
        ranges[key] = ends
    return ranges


class Design:
    """A model with a variable for each input of a predictor, and a binary for each level."""

    def __init__(self, predictor: Predictor, domain: Any) -> None:
        self.model = model = pyo.ConcreteModel()
        ranges = domain if isinstance(domain, dict) else {}
        model.x, model.rows = pyo.Var(range(predictor.n_inputs)), pyo.ConstraintList()
        sources = source_columns(_input_names(predictor), predictor.levels)
        self.inputs = {
            name: x for name, x in zip(sources, model.x.values()) if name not in predictor.levels
        }
        self.levels = {
            name: {level: model.x[k] for level, k in zip(predictor.levels[name], own)}
            for name, own in level_columns(predictor.input_names, predictor.levels).items()
        }
        for x, low, high in zip(model.x.values(), *given_ranges(predictor, ranges, "--region")):
            x.bounds = low, high  # so that round-off never takes a design past them
        for x in (x for binaries in self.levels.values() for x in binaries.values()):
            x.domain = pyo.Binary
        model.svr, model.listed = (
            embed(predictor, [*model.x.values()], domain=domain),
            pyo.VarList(),
        )
        self._restricted: set[str] = set()
        names = predictor.output_names or [f"y{j + 1}" for j in range(predictor.n_outputs)]
        self.outputs = dict(zip(names, model.svr.outputs.values()))

    def weighted_sum(self, text: str) -> Any:
        """Such as "a,-b,2*c". A column's whole name wins over any other reading."""
        columns, total = self.inputs | self.outputs, 0
        whole = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
        for term in re.findall(rf"(?:(?:[^,]*?\*|\s*-)?\s*(?:{whole})(?=\s*(?:,|$))|[^,]+)", text):
            weight, name = 1.0, term.strip()
            if name in self.levels:
                raise InputError(f"{name!r} has levels, not numbers; choose them with --values")
            if name not in columns and "*" in name:
                factor, _, name = name.partition("*")
                weight = _number(factor, text)
            elif name not in columns and name.startswith("-"):
                weight, name = -1.0, name[1:]
            total += weight * columns[_one_of(name, columns, repr(text))]
        return total

    def limit(self, text: str) -> None:
        if not (parts := re.fullmatch(r"(.+?)(<=|>=|==?)([^<>=]+)", text)):
            raise InputError(f"--limit must be like 'a<=3', 'a>=3' or 'a=3', not {text!r}")
        self.model.rows.add(
            RELATIONS[parts[2]](self.weighted_sum(parts[1]), _number(parts[3], text))
        )

    def restrict(self, text: str) -> None:
        name, listed = _split_after_name(text, [*self.inputs, *self.levels])
        if name in self._restricted:
            raise InputError(f"--values names {name!r} twice; list all its values in one option")
        self._restricted.add(name)
        if name in self.levels:
            own = self.levels[name]
            words = [listed] if listed in own else listed.split(",")
            allowed = {_one_of(word, own, repr(text)) for word in words}
            self.model.rows.add(sum(x for level, x in own.items() if level in allowed) == 1)
            return
        choices = [(_number(word, text), self.model.listed.add()) for word in listed.split(",")]
        for _, chosen in choices:
            chosen.domain = pyo.Binary
        self.model.rows.add(sum(chosen for _, chosen in choices) == 1)
        self.model.rows.add(self.inputs[name] == sum(value * chosen for value, chosen in choices))

    def found(self) -> dict[str, Any]:
        # Twelve digits drop the round-off of a listed value.
        inputs: dict[str, Any] = {name: float(f"{x.value:.12g}") for name, x in self.inputs.items()}
        for name, own in self.levels.items():
            inputs[name] = next(level for level, x in own.items() if x.value > 0.5)
        near = self.model.svr.report()
        return {
            "design": inputs,
            "predicted": {name: pyo.value(y) for name, y in self.outputs.items()},
            "distance_to_data": near.distance,
            "far_from_data": near.far_from_data,
            "beyond_training": list(map(str, near.outside_range)) or None,
        }


def _split_after_name(text: str, names: list[str]) -> tuple[str, str]:
    """The column and its values. Either may hold an equals sign, as the level '<=5' does."""
    splits = [(text[:k], text[k + 1 :]) for k, sign in enumerate(text) if sign == "="]
    if not splits:
        raise InputError(f"--values must be like 'a=1,2,5', not {text!r}")
    known = {name.casefold() for name in names}
    fitting = [split for split in splits if split[0].strip().casefold() in known]
    word, listed = fitting[-1] if fitting else splits[0]
    return _one_of(word, names, "--fix/--values"), listed


def _one_of(word: str, names: Iterable[str], where: str) -> str:
    """As it is written, or else whatever its case."""
    names, word = list(names), word.strip()
    alike = [word] if word in names else [n for n in names if n.casefold() == word.casefold()]
    if len(alike) != 1:
        raise InputError(f"{where} names {word!r}, which is not one of {', '.join(names)}")
    return alike[0]


def _number(word: str, text: str) -> float:
    try:
        if math.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise InputError(f"{word.strip()!r} in {text!r} is not a finite number")
