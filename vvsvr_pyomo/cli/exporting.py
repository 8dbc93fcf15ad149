"""`vvsvr export` and `vvsvr read`."""

from argparse import Namespace

from ..modeling.building import build
from ..modeling.files import exporting
from ..modeling.files.companion import companion_path
from ..training.solution_files import read_solution
from .fitting import described, finish
from .overwriting import check_outputs, unless_exported, unless_model, unlock
from .printing import note, show
from .problem import read_problem, tuned


def export(arguments: Namespace) -> int:
    files = exporting.exported_files(arguments.out)
    check_outputs(
        arguments, files, [arguments.data], unless_exported(companion_path(arguments.out))
    )
    problem = tuned(read_problem(arguments).problem, arguments)
    model = build(problem, arguments.formulation, gram=arguments.gram)
    unlock(arguments, files)
    path = exporting.export(model, arguments.out)
    written = {"formulation": model.name, "file": str(path), "companion": str(companion_path(path))}
    show(arguments, described(problem) | written)
    note(
        f"the companion {companion_path(path)} holds the training data. It need not travel with "
        "the model: keep it here, for vvsvr read"
    )
    return 0


def read(arguments: Namespace) -> int:
    if arguments.out:
        inputs = [*exporting.exported_files(arguments.exported), arguments.solution]
        check_outputs(arguments, [arguments.out], inputs, unless_model())
    return finish(
        arguments, read_solution(arguments.exported, arguments.solution), arguments.out, {}
    )
