"""`optimize` reads a block's function from its predictor, so its rows must still state that."""

import pickle

import pyomo.environ as pyo
import pytest
from surfaces import model_over, random_predictor

import vvsvr_pyomo as vv


@pytest.fixture
def model():
    model = model_over(random_predictor(1))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    return model


def scale(model):
    model.scaling_factor = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    model.scaling_factor[model.svr.outputs[0]] = 2
    pyo.TransformationFactory("core.scale_model").apply_to(model, rename=False)


def aggregate(model):
    model.z = pyo.Var()
    model.alias = pyo.Constraint(expr=model.z == model.svr.outputs[1])
    pyo.TransformationFactory("contrib.aggregate_vars").apply_to(model)


def shift(model):
    row = model.svr.expansion[0]
    row.set_value(row.body == row.ub + 1)


def delete(model):
    del model.svr.expansion[0]


@pytest.mark.parametrize("rewrite", [scale, aggregate, shift, delete])
def test_rewritten_rows_are_refused(model, rewrite):
    rewrite(model)
    with pytest.raises(vv.UnsupportedModelError, match="rewritten"):
        vv.optimize(model)


def test_copies_are_not_rewritten(model):
    copies = model.clone(), pickle.loads(pickle.dumps(model))
    assert {vv.optimize(copy).objective for copy in copies} == {vv.optimize(model).objective}


def test_a_pickled_block_without_a_record_of_its_rows_is_searched(model):
    least = vv.optimize(model).objective
    del vars(model.svr.report)["definitions"]
    assert vv.optimize(pickle.loads(pickle.dumps(model))).objective == least
