"""The command line's grammar."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter

from ..version import __version__

EXAMPLES = """examples:
  vvsvr fit data.csv --targets Y1,Y2 --out model.json
  vvsvr predict model.json new.csv > predictions.csv
  vvsvr export data.csv --targets Y1,Y2 --p 1 --out dual.lp
  vvsvr read dual.lp dual.sol --out model.json"""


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
        sub.add_argument("--json", action="store_true", help="print JSON, for scripts")
        if name in ("fit", "predict", "export", "read"):
            sub.add_argument("--force", action="store_true", help="replace whatever --out names")
        sub.set_defaults(run=(module, name))
        return sub

    command("demo", "inspecting", "solve the first example of Brudnak's paper")

    fit = command("fit", "fitting", "standardise, tune, fit and save a model of a table")
    _add_problem(fit)
    run = fit.add_argument_group("fitting")
    run.add_argument(
        "--out", metavar="FILE", help="the model to write (default: DATA's name with .model.json)"
    )
    run.add_argument(
        "--holdout",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="share of the rows on which to measure R2; 0 for none (default: 0.2)",
    )
    run.add_argument(
        "--max-support", type=int, metavar="K", help="at most K support vectors (scsvr)"
    )
    run.add_argument("--solver", help="a Pyomo solver, such as ipopt (default: the built-in one)")
    run.add_argument("--tol", type=float, default=1e-6, help="gap to certify (default: 1e-6)")
    run.add_argument("--time-limit", type=float, metavar="SECONDS", help="for each fit")

    predict = command("predict", "predicting", "predict the rows of a table, as CSV")
    predict.add_argument("model", help="a model that fit or read saved")
    predict.add_argument("data", help="a CSV, TSV or xlsx table with the model's input columns")
    predict.add_argument("--out", metavar="FILE", help="write here, not to standard output")
    _add_table(predict)

    export = command("export", "fitting", "write a table's whole model for a solver elsewhere")
    _add_problem(export)
    export.add_argument("--out", required=True, metavar="FILE", help="a .lp, .mps or .nl file")
    export.add_argument("--formulation", help="such as dual or primal (default: the paper's)")
    export.add_argument(
        "--gram",
        choices=["auto", "dense", "factored"],
        default="auto",
        help="write K itself or its factor",
    )

    read = command("read", "fitting", "check a solver's solution of an exported model, and save it")
    read.add_argument("exported", help="the file that export wrote")
    read.add_argument("solution", help="the solution file of HiGHS, Gurobi, CPLEX or Ipopt")
    read.add_argument("--out", metavar="FILE", help="the model to write (default: none)")

    compare = command("compare", "inspecting", "run every solver on every formulation")
    _add_problem(compare, optional=True)
    compare.add_argument("--solvers", metavar="A,B", help="default: all that are installed")
    compare.add_argument("--formulations", metavar="A,B", help="default: all that fit")
    compare.add_argument(
        "--time-limit", type=float, default=60, metavar="SECONDS", help="for each run (default: 60)"
    )

    command("solvers", "inspecting", "list the solvers, and how to get the missing ones")
    return top


def _add_table(command: ArgumentParser) -> None:
    table = command.add_argument_group("reading the table")
    table.add_argument(
        "--sheet", help="the sheet of an xlsx file (default: the one with the columns)"
    )
    table.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="'.' or ',', if the numbers leave it open",
    )
    table.add_argument("--encoding", default="utf-8-sig", help="of a text file (default: UTF-8)")


def _add_problem(command: ArgumentParser, optional: bool = False) -> None:
    note = " (default: Brudnak's first example)" if optional else ""
    command.add_argument(
        "data", nargs="?" if optional else None, help=f"a CSV, TSV or xlsx table{note}"
    )
    columns = command.add_argument_group("columns")
    columns.add_argument(
        "--targets", required=not optional, metavar="A,B", help="the columns to predict"
    )
    columns.add_argument("--inputs", metavar="A,B", help="the input columns (default: all others)")
    columns.add_argument(
        "--ignore", metavar="A,B", help="columns to leave out, such as names or dates"
    )
    columns.add_argument("--weights", metavar="COLUMN", help="a column of sample weights")
    _add_table(command)
    problem = command.add_argument_group(
        "problem", "gamma, C, epsilon and D are tuned unless they are given"
    )
    problem.add_argument(
        "--problem",
        choices=["vvsvr", "aggregated", "squared", "scsvr"],
        help="default: vvsvr, or scsvr if one of its options is given",
    )
    problem.add_argument("--p", type=float, help="the error's norm, from 1 to inf (default: 2)")
    problem.add_argument("--C", "-C", type=float, help="the weight of the loss")
    problem.add_argument("--epsilon", type=float, help="the radius of the tube, in standard units")
    problem.add_argument("--D", "-D", type=float, help="the weight of the penalty (scsvr)")
    problem.add_argument("--loss", choices=["squared", "absolute"], help="scsvr (default: squared)")
    problem.add_argument("--penalty", choices=["l1", "l2"], help="scsvr (default: l1)")
    problem.add_argument(
        "--kernel", choices=["rbf", "poly", "linear"], default="rbf", help="default: rbf"
    )
    problem.add_argument("--gamma", type=float, help="of the rbf or poly kernel")
    problem.add_argument("--degree", type=int, default=3, help="of the poly kernel (default: 3)")
    problem.add_argument("--coef0", type=float, default=1.0, help="of the poly kernel (default: 1)")
    problem.add_argument(
        "--no-standardize", action="store_true", help="keep the columns' own units"
    )
    problem.add_argument("--no-tune", action="store_true", help="use the library's plain defaults")
