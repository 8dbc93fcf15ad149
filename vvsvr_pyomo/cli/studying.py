"""`vvsvr compare` and `vvsvr suite`."""

import ast
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas

from .. import datasets
from .._util.arrays import as_count
from .._util.atomic import replacing
from ..errors import InputError
from ..modeling.building import build
from ..modeling.files.companion import companion_path
from ..modeling.files.exporting import SUFFIXES, export, exported_files
from ..modeling.registry import fitting_formulations
from ..problems import Problem
from ..studies import comparison
from ..studies.summary import summarize
from ..training.fitting import fit
from .overwriting import check_outputs, unless_exported, unless_starting, unlock
from .printing import note, print_table
from .problem import given, read_problem, tuned
from .tables import split_names

SHOWN = ["problem", "formulation", "solver", "status", "objective", "raw_gap", "bias_error"]
SHOWN += ["n_support", "iterations", "build_seconds", "solve_seconds", "message"]
OPTIMA = ["problem", "formulation", "kind", "files", "objective", "lower_bound", "gap", "status"]


def compare(arguments: Namespace) -> int:
    if profile := arguments.profile:
        try:
            from ..plots import performance_profile
        except ImportError as error:
            raise InputError(f"--profile: {error}") from error
        if Path(profile).suffix != ".png":
            raise InputError(f"--profile must name a .png file, not {profile}")
        check_outputs(arguments, [profile], [], unless_starting(b"vvsvr profile", within=200))
    with _executor(arguments) as executor:
        table = comparison.compare(
            _problems(arguments),
            _solvers(arguments),
            split_names(arguments.formulations),
            executor=executor,
            **given(arguments, "time_limit", "repeats", "out", "own_defaults"),
        )
    if profile:
        unlock(arguments, [profile])
        with replacing(profile) as temporary:
            performance_profile(table).savefig(temporary, metadata={"Software": "vvsvr profile"})
    has_failed = table["status"].isin(["unavailable", "error"])
    if arguments.summary:  # which would not show why a solver scores nothing
        failed = table[has_failed].drop_duplicates("solver")
        for solver, message in zip(failed["solver"], failed["message"]):
            note(f"{solver} could not run: {message}")
    print_table(
        arguments,
        summarize(table) if arguments.summary else table if arguments.json else table[SHOWN],
    )
    return int(has_failed.all())


def _problems(arguments: Namespace) -> dict[str, Problem]:
    if arguments.suite and arguments.data:
        raise InputError("give a table or --suite, not both")
    if arguments.suite:
        return _suite(arguments.suite)
    if arguments.data:
        return {Path(arguments.data).name: tuned(read_problem(arguments).problem, arguments)}
    return {"example 1": datasets.example_1().replace(**given(arguments, "p", "C", "epsilon"))}


def _suite(patterns: str) -> dict[str, Problem]:
    problems = datasets.suite()
    names = [name for name in problems if any(fnmatch(name, one) for one in split_names(patterns))]
    if not names:
        raise InputError(
            f"no problem of the suite matches {patterns!r}; it has {', '.join(problems)}"
        )
    return {name: problems[name] for name in names}


def _solvers(arguments: Namespace) -> dict[str, Any]:
    """--solvers A,B and each --solver [LABEL=]NAME[,OPTION=VALUE...]."""
    solvers: dict[str, Any] = dict.fromkeys(split_names(arguments.solvers))
    for entry in arguments.solver or ():
        first, *pairs = split_names(entry) or [""]
        label, _, name = first.partition("=")
        if label in solvers or not label or not all("=" in pair for pair in pairs):
            raise InputError(f"--solver {entry}: write LABEL=NAME,OPTION=VALUE with a new label")
        options = dict(pair.split("=", 1) for pair in pairs)
        solvers[label] = (name or label, {key: _literal(text) for key, text in options.items()})
    return solvers


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text


@contextmanager
def _executor(arguments: Namespace) -> Iterator[Executor | None]:
    if arguments.scheduler:
        try:
            from dask.distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
        with Client(arguments.scheduler) as client:
            yield client.get_executor(pure=False)
    elif as_count(arguments.jobs, "--jobs") > 1:
        with ThreadPoolExecutor(arguments.jobs) as threads:
            yield threads
    else:
        yield None


def suite(arguments: Namespace) -> int:
    folder, problems = Path(arguments.out), _suite(arguments.problems)
    paths = {
        (name, formulation): [
            folder / f"{name}.{formulation.name}{suffix}"
            for suffix in SUFFIXES
            if suffix == ".nl" or formulation.kind != "NLP"
        ]
        for name, problem in problems.items()
        for formulation in fitting_formulations(problem.form)
    }
    folder.mkdir(exist_ok=True)
    index = folder / "optima.csv"
    check_outputs(arguments, [index], [], unless_starting(",".join(OPTIMA).encode()))
    for path in (path for own in paths.values() for path in own):
        check_outputs(arguments, exported_files(path), [], unless_exported(companion_path(path)))
    results, rows = {name: fit(problem) for name, problem in problems.items()}, []
    for (name, formulation), own in paths.items():
        model, result = build(problems[name], formulation.name), results[name]
        for path in own:
            unlock(arguments, exported_files(path))
            export(model, path)
        files = " ".join(path.name for path in own)
        rows.append(
            [
                name,
                formulation.name,
                formulation.kind,
                files,
                *(getattr(result, key) for key in OPTIMA[4:]),
            ]
        )
    table = pandas.DataFrame(rows, columns=OPTIMA)
    unlock(arguments, [index])
    with replacing(index) as temporary:
        table.to_csv(temporary, index=False)
    print_table(arguments, table.drop(columns=["files", "lower_bound"]))
    return 0 if (table["status"] == "optimal").all() else 3
