"""`export`: a model as a file, with what reading its solution back needs."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyomo.core.expr import identify_variables
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ..._util.atomic import PathLike, replacing
from ..._util.documents import canonical, digest
from ..._util.memory import within_memory
from ...errors import InputError, UnsupportedModelError
from ..building import model_kind, recipe_of
from ..program import Program
from ..readings import entries_of
from ..solvers.catalogue import silenced
from ..solvers.facts import describe
from .companion import FORMAT, Companion, companion_path
from .writers import write_named, write_nl

SUFFIXES = (".lp", ".mps", ".nl")


@within_memory()
def export(model: ConcreteModel, path: PathLike) -> Path:
    """Write the model as .lp, .mps or .nl, by the suffix of `path`, and return that path.

    Beside it goes `<path>.json`, which `read_solution` needs and which holds the training data;
    and for .nl the names, in .col and .row files. A model of your own, such as one with blocks
    from `embed`, is written without a companion.
    """
    is_users = hasattr(model, "block_data_objects") and not hasattr(model, "_vvsvr_recipe")
    recipe = None if is_users else recipe_of(model)
    path, suffix = Path(path), Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"path must end in {', '.join(SUFFIXES)}, and is {str(path)!r}")
    kind = Program.of(model).kind if recipe is None else model_kind(model, recipe)
    if kind.endswith("NLP") and suffix != ".nl":
        raise UnsupportedModelError(
            f"a {suffix} file cannot hold this model ({describe(kind)}); export it as .nl"
            + ", or embed with max_error=" * is_users
        )
    with silenced(), ExitStack() as files:

        def temporary(target: Path) -> Path:
            return files.enter_context(replacing(target))

        companion = None if recipe is None else Companion.of(model, recipe)
        variables = entries_of(model, Var)
        mark = digest(canonical(companion.content()))[:8] if companion else ""
        if suffix == ".nl":
            written = write_nl(model, temporary(path), variables, mark)
            for ending, names in (
                (".col", [*written.columns]),
                (".row", [*written.rows, "objective"]),
            ):
                temporary(path.with_suffix(ending)).write_text("\n".join(names) + "\n")
        else:
            as_built = bool(
                recipe and companion and companion.objective is None and recipe.entry.is_own
            )
            marked = mark and _last_variable(model)
            written = write_named(model, temporary(path), marked, mark, as_built)
        if companion is None:
            return path
        columns = _places(written.columns, variables)
        rows = _places(written.rows, entries_of(model, Constraint))
        content = replace(
            companion, positional=suffix == ".nl", columns=columns, rows=rows
        ).content()
        temporary(companion_path(path)).write_text(FORMAT.text(content), encoding="utf-8")
    return path


def exported_files(path: PathLike) -> list[Path]:
    """Everything that `export` writes for this path."""
    names = (".col", ".row") if Path(path).suffix.lower() == ".nl" else ()
    return [Path(path), companion_path(path), *map(Path(path).with_suffix, names)]


def _last_variable(model: ConcreteModel) -> Any:
    """A variable that is sure to be in the file."""
    statements = list(model.component_data_objects((Objective, Constraint), active=True))
    for statement in reversed(statements):
        for x in reversed(list(identify_variables(statement.expr, include_fixed=False))):
            return x
    raise InputError("model has no free variable, so there is nothing to export")


def _places(named: dict[str, Any], ordered: list[Any]) -> list[tuple[str, int]]:
    places = {id(entry): place for place, entry in enumerate(ordered)}
    return [(name, places[id(entry)]) for name, entry in named.items() if id(entry) in places]
