"""The command line's grammar."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any

from ..version import __version__

EXAMPLES = """examples:
  vvsvr fit data.csv --targets Y1,Y2 --out model.json
  vvsvr predict model.json new.csv > predictions.csv
  vvsvr optimize model.json --maximize Y1 --limit "Y2<=3"
  vvsvr export data.csv --targets Y1,Y2 --p 1 --out dual.lp
  vvsvr read dual.lp dual.sol --out model.json"""


class _Once(Action):
    """For a list, of which argparse would keep the last and drop the others without a word."""

    def __call__(self, parser: Any, namespace: Namespace, value: Any, flag: Any = None) -> None:
        if getattr(namespace, self.dest) not in (self.default, value):
            raise ArgumentError(self, "may be given only once; separate its entries by commas")
        setattr(namespace, self.dest, value)


def _add(group: Any, usage: str, summary: str, **keywords: Any) -> None:
    """`usage` is as the help shows it: "data", "--json", "--out FILE" or "--kernel a|b"."""
    flags, _, value = usage.partition(" ")
    if "|" in value:
        keywords["choices"] = value.split("|")
    elif flags.startswith("-"):
        keywords |= {"metavar": value} if value else {"action": "store_true"}
    if value in ("A,B", "SUM"):
        keywords.setdefault("action", _Once)
    group.add_argument(*flags.split("/"), help=summary, **keywords)


def numbers(text: str) -> float | list[float]:
    return list(map(float, text.split(","))) if "," in text else float(text)


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="vvsvr",
        description="Support vector regression for several outputs, with every answer checked.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"vvsvr {__version__}")
    commands = top.add_subparsers(required=True, metavar="command")

    def command(name: str, module: str, summary: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _add(sub, "--json", "print JSON, for scripts")
        sub.set_defaults(run=(module, name))
        return sub

    command("demo", "inspecting", "solve the first example of Brudnak's paper")

    fit = command("fit", "fitting", "standardise, tune, fit and save a model of a table")
    _add_problem(fit)
    run = fit.add_argument_group("fitting")
    _add_output(run, "the model to write (default: DATA's name with .model.json)")
    _add(run, "--holdout SHARE", "of the rows in each fold (default: 0.2)", type=float, default=0.2)
    _add(run, "--groups COLUMN", "rows with one value in it are held out together")
    _add(run, "--max-support K", "at most K support vectors (scsvr)", type=int)
    _add(run, "--solver NAME", "a Pyomo solver, such as ipopt (default: the built-in one)")
    _add(run, "--tol GAP", "to certify (default: 1e-6)", type=float, default=1e-6)
    _add(run, "--time-limit SECONDS", "for each fit", type=float)

    predict = command("predict", "predicting", "predict the rows of a table, as CSV")
    _add(predict, "model", "a model that fit or read saved")
    _add(predict, "data", "a CSV, TSV or xlsx table with the model's input columns")
    _add_output(predict, "write here, not to standard output")
    _add_table(predict)

    best = command("optimize", "optimizing", "find and prove the best design on a saved model")
    _add(best, "model", "a model that fit or read saved")
    goal = best.add_mutually_exclusive_group(required=True)
    _add(goal, "--minimize SUM", "a column, or a weighted sum such as 'cost,-2*yield'")
    _add(goal, "--maximize SUM", "the same")
    _add(best, "--limit LIMIT", "such as 'strength>=40' or 'a,2*b<=3'", action="append", default=[])
    _add(best, "--values/--fix COLUMN=A,B", "that an input may take", action="append", default=[])
    _add(best, "--integers A,B", "the inputs that are whole numbers")
    where = best.add_mutually_exclusive_group()
    _add(where, "--domain envelope|hull|box", "default: envelope")
    _add(where, "--region INPUT=LOW:HIGH", "a box that may leave the data", action="append")
    _add(best, "--tol GAP", "to prove (default: 1e-4)", type=float, default=1e-4)
    _add(best, "--time-limit SECONDS", "for the search", type=float)

    export = command("export", "exporting", "write a table's whole model for a solver elsewhere")
    _add_problem(export)
    _add_output(export, "a .lp, .mps or .nl file", required=True)
    _add(export, "--formulation NAME", "such as dual or primal (default: the paper's)")
    _add(export, "--gram auto|dense|factored", "write K itself or its factor", default="auto")

    read = command(
        "read", "exporting", "check a solver's solution of an exported model, and save it"
    )
    _add(read, "exported", "the file that export wrote")
    _add(read, "solution", "the solver's solution file")
    _add_output(read, "the model to write (default: none)")

    compare = command("compare", "studying", "run every solver on every formulation")
    _add_problem(compare, optional=True)
    _add(
        compare, "--suite NAMES", "the suite's problems, or those like 'p1-*'", nargs="?", const="*"
    )
    _add(compare, "--solvers A,B", "default: all that are installed")
    _add(compare, "--solver LABEL=NAME,OPTION=VALUE", "one more solver", action="append")
    _add(compare, "--own-defaults", "give the solvers none of the library's settings")
    _add(compare, "--formulations A,B", "default: all that fit")
    _add(compare, "--time-limit SECONDS", "for each run (default: 60)", type=float, default=60)
    _add(compare, "--repeats N", "of each run (default: 1)", type=int)
    _add(compare, "--out FILE", "a CSV file that grows run by run, and from which to resume")
    _add(compare, "--jobs N", "runs at a time (default: 1)", type=int, default=1)
    _add(compare, "--scheduler ADDRESS", "of a Dask cluster to run on")
    _add(compare, "--summary", "print one row per solver, and not one per run")
    _add(compare, "--profile FILE", "draw the performance profile, as .png")
    _add(compare, "--force", "replace whatever --profile names")

    suite = command("suite", "studying", "write the suite as .lp, .mps and .nl files with optima")
    _add(suite, "--problems NAMES", "such as 'p1-*' (default: all)", default="*")
    _add(suite, "--out FOLDER", "where to write them", required=True)
    _add(suite, "--force", "replace any files that are in the way")

    command("solvers", "inspecting", "list the solvers, and how to get the missing ones")
    return top


def _add_output(group: Any, summary: str, required: bool = False) -> None:
    _add(group, "--out FILE", summary, required=required)
    _add(group, "--force", "replace whatever --out names")


def _add_table(command: ArgumentParser) -> None:
    table = command.add_argument_group("reading the table")
    _add(table, "--sheet NAME", "of an xlsx file (default: the one with the columns)")
    _add(table, "--decimal .|,", "the decimal mark, if the numbers leave it open")
    _add(table, "--encoding NAME", "of a text file (default: UTF-8)", default="utf-8-sig")


def _add_problem(command: ArgumentParser, optional: bool = False) -> None:
    note = " (default: Brudnak's first example)" if optional else ""
    _add(command, "data", f"a CSV, TSV or xlsx table{note}", nargs="?" if optional else None)
    columns = command.add_argument_group("columns")
    _add(columns, "--targets A,B", "the columns to predict", required=not optional)
    _add(columns, "--inputs A,B", "the input columns (default: all others)")
    _add(columns, "--ignore A,B", "columns to leave out, such as names or dates")
    _add(
        columns, "--levels A,B", "inputs whose numbers or codes only name levels, such as 304, 316"
    )
    _add(columns, "--weights COLUMN", "a column of sample weights")
    _add_table(command)
    own = command.add_argument_group("problem", "gamma, C, epsilon and D are tuned unless given")
    _add(own, "--problem vvsvr|aggregated|squared|scsvr", "default: vvsvr, or scsvr by its options")
    _add(own, "--p P", "the error's norm, from 1 to inf (default: 2)", type=float)
    _add(own, "--C/-C C", "the weight of the loss", type=float)
    _add(own, "--epsilon RADIUS", "of the tube, in standard units", type=float)
    _add(own, "--D/-D D", "the weight of the penalty (scsvr)", type=float)
    _add(own, "--loss squared|absolute", "scsvr (default: squared)")
    _add(own, "--penalty l1|l2", "scsvr (default: l1)")
    _add(own, "--kernel rbf|poly|linear", "default: rbf", default="rbf")
    _add(own, "--gamma GAMMA", "of the rbf or poly kernel; or one per input, as A,B", type=numbers)
    _add(own, "--degree N", "of the poly kernel (default: 3)", type=int, default=3)
    _add(own, "--coef0 NUMBER", "of the poly kernel (default: 1)", type=float, default=1.0)
    _add(own, "--no-standardize", "keep the columns' own units")
    _add(own, "--no-tune", "use the library's plain defaults")
    shape = command.add_argument_group("shape", "each may be repeated; TARGET~A is for one target")
    for usage, summary in {
        "--increasing A,B": "no target falls as one of these inputs grows",
        "--decreasing A,B": "no target rises",
        "--convex A,B": "jointly in up to three inputs",
        "--concave A,B": "the same",
        "--bounded TARGET=LOW:HIGH": "either end may be left out, and so may 'TARGET='",
        "--region INPUT=LOW:HIGH": "where these hold (default: each input's range in DATA)",
    }.items():
        _add(shape, usage, summary, action="append", default=[])
