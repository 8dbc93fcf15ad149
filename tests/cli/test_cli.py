import io
import json

import numpy as np
import pandas as pd
import pytest
from alone import solve_file
from cli_table import BODY, CLEAN, FIXED, FRAME, GERMAN, HEADER
from support import close

import vvsvr_pyomo as vv


def test_fit_tunes_reports_and_saves_a_model_of_all_rows(run):
    report = json.loads(run("fit", "clean.csv", "--targets", "Y1,Y2", "--json"))
    assert report["status"] == "optimal" and report["gap"] <= 1e-6
    assert min(report["held_out_r2"].values()) > 0.9
    predictor = vv.Predictor.load("clean.model.json")
    assert report["rows"] == 60 and len(predictor.centers) == report["n_support"]
    assert "held out R2" in run("fit", "clean.csv", "--targets", "y1", "--force")


def test_predict_matches_names_and_keeps_every_row(run):
    run("fit", "clean.csv", *FIXED, "--out", "model.json")
    FRAME.assign(note="some, text")[["note", "x2", "Wall area"]].to_csv("new.csv", index=False)
    printed = pd.read_csv(io.StringIO(run("predict", "model.json", "new.csv")))
    problem = vv.VVSVRProblem(
        FRAME.iloc[:, :2], FRAME.iloc[:, 2:], C=10, kernel=vv.RBF(0.5), standardize=True
    )
    assert list(printed) == ["Y1", "Y2"]
    close(printed, vv.fit(problem).predict(FRAME), 1e-12)
    run("predict", "model.json", "new.csv", "--json", "--out", "out.json")
    close(pd.read_json("out.json"), printed, 1e-12)


VARIANTS = {
    "semicolons and decimal commas": GERMAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "grouped thousands": FRAME.to_csv(index=False, float_format="{:,.4f}".format),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Measurements, spring 2026\nY1\n\n" + CLEAN,
    "padded title": "Messwerte;;;\n;;;\n" + GERMAN,
    "spaces and case": " wall AREA , X2,y1 , Y2\n" + BODY.replace(",", ", "),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "row numbers": FRAME.to_csv(),
}


@pytest.mark.parametrize("variant", [*VARIANTS, "xlsx"])
def test_a_file_as_people_save_it_gives_the_clean_result(variant, run, tmp_path):
    path = tmp_path / ("data.xlsx" if variant == "xlsx" else "data.csv")
    if variant == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="about")
            FRAME.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=1)
            book.sheets["data"]["A1"] = "Measurements"
    else:
        path.write_bytes(VARIANTS[variant].encode())
    expected, actual = (
        json.loads(run("fit", file, *FIXED, "--json")) for file in ("clean.csv", path)
    )
    assert actual["objective"] == expected["objective"]
    printed, clean = (run("predict", "clean.model.json", file) for file in (path, "clean.csv"))
    assert printed.replace("\n,", "") == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,,2,3\n", "row 62, column 'x2': missing value"),
        (CLEAN + "1,2,3\n", "row 62, column 'Y2': missing value"),
        ("Title\n\n" + CLEAN + "1,2,NA,3\n", "row 64, column 'Y1': missing value (NA)"),
        (CLEAN + "1,inf,2,3\n", "'inf' is text"),
        (CLEAN + "1,1_0,2,3\n", "'1_0' is text"),
        (CLEAN + "1,0,5,2,3\n", "row 62 has more cells"),
        (GERMAN + "1;0.25;2;3\n", "decimal mark differs"),
        (
            FRAME.assign(note=FRAME.x2.map("at {}".format)).to_csv(index=False),
            "'note' is free text",
        ),
        (FRAME.assign(day="2026-03-01").to_csv(index=False), "'day' holds dates"),
        (FRAME.assign(share="5%").to_csv(index=False), "'share' holds numbers with a unit"),
        (
            FRAME.assign(site=["north"] * 59 + [""]).to_csv(index=False),
            "row 61, column 'site': missing",
        ),
        ('a,Y1,Y2\n"1,234",1,2\n5,3,4\n', "'1,234' is ambiguous"),
        ("a;Y1;Y2\n1.234;1;2\n5;3;4\n", "'1.234' is ambiguous"),
        ("a,Y1,Y1,Y2\n1,2,3,4\n", "2 columns named 'Y1'"),
        (CLEAN.replace("Y2", "Z"), "no column 'Y2'; it has 'Wall area'"),
        (CLEAN + '"1,2,3,4\n', "quote"),
        (CLEAN + HEADER + ",note\n1,2,3,4,x\n", "another in row 62"),
        (CLEAN.replace(" ", "").replace(",", "  "), "separated by spaces"),
        ("@relation r\n@attribute Y1 numeric\n@data\n1,2\n", "ARFF"),
        ("1.5 1:0.5 3:2\n-1 2:1\n", "LIBSVM"),
        (FRAME.to_json(orient="records"), "JSON"),
        (FRAME.rename_axis("No").to_csv(), "'No' merely counts the rows"),
        (FRAME.rename_axis("id").sort_values("Y1")[5:].to_csv(), "'id' merely counts"),
        (BODY, "no header"),
        (HEADER, "no rows below"),
        ("", "is empty"),
        (CLEAN.replace("x2", "größe").encode("cp1252"), "--encoding cp1252"),
    ],
    ids=lambda value: None if len(value) < 50 else "",
)
def test_a_bad_table_is_named_and_nothing_is_written(text, message, run, tmp_path):
    (tmp_path / "bad.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert message in run("fit", "bad.csv", *FIXED, code=2)
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv", *FIXED], "absent.csv: No such file"),
        (["fit", "clean.csv", *FIXED, "--p", "0.5"], "p must be"),
        (["fit", "clean.csv", *FIXED, "--p", "1", "--D", "1"], "--p does not apply"),
        (["fit", "clean.csv", *FIXED, "--out", "clean.csv"], "is an input"),
        (["fit", "clean.csv", *FIXED, "--out", "no/model.json"], "does not exist"),
        (["fit", "clean.csv", *FIXED, "--inputs", "x2,Y1"], "more than one role"),
        (["fit", "clean.csv", *FIXED, "--solver", "appsi_highs"], "cannot take"),
        (["predict", "clean.csv", "clean.csv"], "vvsvr-predictor"),
        (["read", "absent.lp", "absent.sol"], "absent.lp.json is missing"),
    ],
)
def test_a_mistake_is_one_line(arguments, message, run):
    printed = run(*arguments, code=2)
    assert message in printed and printed.count("\n") == 1


def test_names_that_look_like_formulas_stay_text(run):
    FRAME.rename(columns={"Y1": "=SUM(A1)", "Y2": "@cmd"}).to_csv("data.csv", index=False)
    run("fit", "data.csv", "--targets", "=SUM(A1),@cmd", "--no-tune")
    assert run("predict", "data.model.json", "data.csv").startswith("'=SUM(A1),'@cmd\n")


def test_weights_budget_and_other_problems(run):
    FRAME.assign(w=np.arange(60) % 3, site="north").to_csv("data.csv", index=False)
    shared = [
        "fit",
        "data.csv",
        "--weights",
        "w",
        "--ignore",
        "site",
        "--json",
        "--force",
        "--targets",
    ]
    report = json.loads(run(*shared, "Y1,Y2", "--max-support", "6"))
    assert (report["status"], report["n_support"], report["inputs"]) == (
        "heuristic",
        6,
        ["Wall area", "x2"],
    )
    assert (
        json.loads(run(*shared, "Y1", "--problem", "squared", "--kernel", "poly"))["status"]
        == "optimal"
    )
    assert json.loads(run(*shared, "Y1,Y2", "--p", "inf"))["parameters"]["p"] == "inf"


def test_an_uncertified_fit_has_its_own_exit_code(run):
    assert "not certified" in run("fit", "clean.csv", *FIXED, "--time-limit", "1e-9", code=3)


def test_export_solve_and_read(run, tmp_path):
    run("export", "clean.csv", *FIXED[:-2], "--p", "1", "--out", "dual.lp")
    solution, objective = solve_file("highs", tmp_path / "dual.lp")
    report = json.loads(run("read", "dual.lp", solution, "--out", "read.json", "--json"))
    assert (report["status"], report["objective"]) == (
        "optimal",
        pytest.approx(objective, rel=1e-6),
    )
    assert run("predict", "read.json", "clean.csv").startswith("Y1,Y2\n")


@pytest.mark.slow
def test_demo_solvers_and_compare(run):
    assert [row["support"] for row in json.loads(run("demo", "--json"))] == [16, 16, 15, 15, 19, 19]
    assert "pip install gurobipy" in run("solvers")
    rows = json.loads(
        run("compare", "--solvers", "highs,vvsvr", "--formulations", "dual", "--json")
    )
    assert [(row["status"], row["n_support"]) for row in rows] == [
        ("unsupported", None),
        ("optimal", 15),
    ]


def test_a_row_counter_is_an_input_when_named_or_alone(run):
    FRAME.rename_axis("day").to_csv("days.csv")
    run("fit", "days.csv", *FIXED, "--inputs", "day,x2")
    run("fit", "days.csv", *FIXED, "--ignore", "x2,Wall area")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", None),
        ("900,0.5,-99999,2\n", "row 62 (Y1 = -99999)"),
        ("900,0.5,4,25\n", "row 62 (Y2 = 25)"),
        ("900,-99999,4,2\n", "row 62 (x2 = -99999)"),
        (",".join(map(str, FRAME.sum())) + "\n", "row 62 (Wall area"),
    ],
)
def test_rows_that_are_grossly_off_are_named(line, named, run, tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN + line)
    report = json.loads(run("fit", "data.csv", "--targets", "Y1,Y2", "--json"))
    assert report["suspect_rows"] == (named and [62])
    assert named in run.notes if named else not run.notes


def test_predictions_line_up_and_extrapolation_is_counted(run, tmp_path):
    run("fit", "clean.csv", *FIXED)
    (tmp_path / "new.csv").write_text("x2,Wall area\n0.5,900\n,\n\n0.5,9000\n")
    lines = run("predict", "clean.model.json", "new.csv").splitlines()
    assert len(lines) == 5 and lines[2:4] == [",", ","]
    assert "1 of 2 rows lie outside the training ranges (of Wall area)" in run.notes
    assert json.loads(run("predict", "clean.model.json", "new.csv", "--json"))["Y1"][1] is None


def test_the_separator_does_not_change_the_numbers(run, tmp_path):
    run("fit", "clean.csv", *FIXED)
    printed = set()
    for mark in ",;|\t":
        (tmp_path / "new.csv").write_text('Wall area;x2;fee\n1.500;1;"2,5"\n'.replace(";", mark))
        printed.add(run("predict", "clean.model.json", "new.csv"))
    (tmp_path / "new.csv").write_text("Wall area,x2\n1500,1\n")
    assert printed == {run("predict", "clean.model.json", "new.csv")}


@pytest.mark.slow
def test_a_study_of_the_suite(run, tmp_path):
    line = [
        "compare",
        "--suite",
        "p1-e*,squared-easy",
        "--formulations",
        "dual",
        "--out",
        "study.csv",
    ]
    line += ["--solvers", "highs", "--solver", "hasty=clarabel,max_iter=2", "--profile", "p.png"]
    for more in (["--jobs", "2"], []):
        summary = json.loads(run(*line, *more, "--summary", "--json"))
        assert [(row["solver"], row["certified"]) for row in summary] == [
            ("highs", 1),
            ("hasty", 0),
        ]
    assert len(pd.read_csv("study.csv")) == 4 and (tmp_path / "p.png").stat().st_size > 5000


def test_the_suite_as_a_library_of_files(run, tmp_path):
    for _ in range(2):
        run("suite", "--problems", "p1-easy,p3-easy", "--out", "library")
    optima = pd.read_csv("library/optima.csv")
    assert [len(files.split()) for files in optima["files"]] == [3, 3, 1, 1]
    for name in optima["files"][0].split()[:2]:
        assert solve_file("highs", tmp_path / "library" / name)[1] == pytest.approx(
            optima["objective"][0]
        )


def test_levels_groups_margins_and_importance(run):
    steel = np.arange(60) % 2 == 0
    table = FRAME.assign(
        material=np.where(steel, "Steel", "oak"),
        batch=np.arange(60) // 6,
        idle=np.sin(np.arange(60) ** 2),
    )
    table.loc[2, "material"], table["Y1"] = " steel", table["Y1"] + 6 * steel
    table.drop(columns="Y2").to_csv("data.csv", index=False)
    report = json.loads(run("fit", "data.csv", "--targets", "Y1", "--groups", "batch", "--json"))
    assert report["levels"] == {"material": ["Steel", "oak"]} and report["held_out_rows"] == 60
    assert report["held_out_r2"]["Y1"] > 0.98 and 0.04 < report["margin_90"]["Y1"] < 0.3
    assert next(iter(report["importance"])) == "material" and report["importance"]["idle"] < 0.01
    predicted = pd.read_csv(io.StringIO(run("predict", "data.model.json", "data.csv")))
    close(predicted["Y1"], table["Y1"], 0.3)
    close(vv.Predictor.load("data.model.json").predict(table[3:]), predicted[3:], 1e-9)
    table.assign(material="brass").to_csv("new.csv", index=False)
    assert "row 2, column 'material': the level 'brass'" in run(
        "predict", "data.model.json", "new.csv", code=2
    )


def test_a_summary_names_the_solvers_that_could_not_run(run):
    run("compare", "--suite", "p1-easy", "--solvers", "higs", "--summary", code=1)
    assert "higs could not run" in run.notes


def test_a_comparison_succeeds_if_some_solver_ran(run):
    assert "unavailable" in run("compare", "--solvers=hihgs,vvsvr", "--formulations=primal")


@pytest.mark.parametrize(
    "line",
    [
        "optimize m.json --minimize a --minimize b",
        "fit clean.csv --targets Y1 --ignore Y2 --ignore x2",
        "fit clean.csv --targets Y1 --targets Y2",
    ],
)
def test_a_list_that_is_given_twice_does_not_lose_entries(line, run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(*line.split())
    assert "only once" in capsys.readouterr().err
