"""Shape constraints from a command's options, and what the command prints of them."""

from argparse import Namespace
from typing import Any

from ..errors import InputError
from ..predictor.shape.constraints import KINDS, Bounded, ShapeConstraint
from ..training.result import Result
from .cells import key
from .ranges import Ends, named_range
from .tables import Table


def shape_arguments(arguments: Namespace, table: Table) -> dict[str, Any]:
    """The problem's `constraints` and `region`, with the columns as the table spells them."""
    constraints: list[ShapeConstraint] = []
    for name, kind in KINDS.items():
        for text in getattr(arguments, name.lower()):
            if kind is Bounded:
                target, ends = _range(text, "--bounded", table)
                constraints.append(Bounded(*ends, target))
                continue
            target, inputs = _dependence(text, table)
            groups: Any = [inputs] if kind.order == 2 else inputs
            constraints += [kind(one, target) for one in groups]
    ranges = dict(_range(text, "--region", table) for text in arguments.region)
    if None in ranges:
        raise InputError("--region must name an input, as in dose=0:10")
    return {"constraints": constraints, "region": ranges or None}


def _dependence(text: str, table: Table) -> tuple[str | None, list[str]]:
    """Such as "a,b" or "target~a,b". A column's whole name wins over any other reading."""
    is_column = key(text) in map(key, table.names)
    target, _, listed = ("", "", text) if is_column else text.rpartition("~")
    if not (inputs := [table.names[place] for place in table.find_all(listed)]):
        raise InputError(f"{text!r} names no input; write INPUT,INPUT or TARGET~INPUT")
    return table.names[table.find(target)] if target else None, inputs


def _range(text: str, option: str, table: Table) -> tuple[str | None, Ends]:
    name, ends = named_range(text, option)
    return table.names[table.find(name)] if name else None, ends


def shape_report(result: Result, as_json: bool) -> Any:
    if not result.problem.constraints:
        return None
    rows = result.shape.to_dict("records")
    return rows if as_json else [f"{r['constraint']} {r['status']} for {r['output']}" for r in rows]
