"""Columns of levels as people fill them in."""

import json

import numpy as np
import pytest
from cli_table import FIXED, FRAME


def write(tools, name="t.csv", **cells):
    table = FRAME.assign(tool=np.resize(np.array(tools, object), len(FRAME)))
    for row, text in cells.items():
        table.loc[int(row[1:]) - 2, "tool"] = text
    (table.to_csv if name.endswith("csv") else table.to_excel)(name, index=False)
    return name


def levels(run, *arguments):
    return json.loads(run("fit", *arguments, *FIXED, "--out=m.json", "--json"))["levels"]["tool"]


@pytest.mark.parametrize("tools", [["304", "316", "316L"], ["1", "2", "3"], ["M", "k", "m"]])
def test_declared_codes_are_levels_and_predict_knows_them(run, tools):
    assert levels(run, write(tools), "--levels=tool") == tools
    assert len(run("predict", "m.json", "t.csv").splitlines()) == len(FRAME) + 1


def test_short_codes_that_differ_in_case_are_ambiguous(run):
    assert "--levels" in run("fit", write(["m", "M", "k"]), *FIXED, code=2)


def test_merged_spellings_and_lone_levels_are_named(run):
    assert levels(run, write(["steel", "oak"], r2="Steel", r9="stel")) == ["oak", "steel", "stel"]
    assert (
        "'Steel', 'steel', which count as one" in run.notes and "'stel' only in row 9" in run.notes
    )


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_formulas_error_is_no_level(run, name):
    assert "row 5, column 'tool'" in run("fit", write(["a", "b"], name, r5="#REF!"), *FIXED, code=2)


def test_formulas_that_were_never_calculated_are_suspected(run):
    assert "recalculate" in run("fit", write(["=A2"], "t.xlsx"), *FIXED, code=2)


def test_only_an_input_has_levels(run):
    assert "not an input" in run("fit", "clean.csv", *FIXED, "--levels=Y1", code=2)


def test_a_whole_number_is_one_level_with_or_without_its_zero(run):
    assert levels(run, write([1.0, 2.0, 3.0]), "--levels=tool") == ["1", "2", "3"]
    with_zeros = run("predict", "m.json", "t.csv")
    assert run("predict", "m.json", write([1, 2, 3])) == with_zeros


@pytest.mark.parametrize("tools", [["EU", "NA"], ["+", "-"]])
def test_a_mark_of_missing_values_is_a_level_once_declared(run, tools):
    assert "--levels" in run("fit", write(tools), *FIXED, code=2)
    assert levels(run, "t.csv", "--levels=tool") == tools and "marks missing" in run.notes
    assert len(run("predict", "m.json", "t.csv").splitlines()) == len(FRAME) + 1
    assert "missing" in run("predict", "m.json", write(tools, r3=""), code=2)


def test_size_classes_that_look_like_dates(run):
    sizes = ["5-10", "<=5", ">=10"]
    assert "--levels" in run("fit", write(sizes), *FIXED, code=2)
    assert levels(run, "t.csv", "--levels=tool") == sizes
    typo = run("optimize", "m.json", "--minimize=Y1", "--fix=tol=<=5", code=2)
    assert "--fix/--values names 'tol'" in typo
