"""Three units with fitted fuel curves meet 24 hours of demand: a MILP for HiGHS, or an .lp file."""

import numpy as np
import pyomo.environ as pyo

import vvsvr_pyomo as vv

# The least and most power, and the fuel per hour and per unit of power.
UNITS = {"base": (60, 200, 120, 2.0), "middle": (30, 120, 60, 2.5), "peak": (10, 60, 15, 3.2)}
DEMAND = 220 + 110 * np.sin(np.arange(24) * np.pi / 12 - 2) + 20 * np.sin(np.arange(24) * np.pi / 4)
START_COST, MAX_ERROR = 40, 1.0


def fuel_curve(low, high, idle, rate):
    """Fitted to simulated readings, with the ripple that opening valves cause."""
    power, noise = np.linspace(low, high, 150), np.random.default_rng(0).normal(size=150)
    fuel = idle + rate * power + 0.003 * power**2 + 6 * np.sin(12 * power / high) + noise / 2
    return vv.fit(vv.tune(vv.VVSVRProblem(power, fuel, standardize=True))).predictor


def embedded(curve, power, on):
    return vv.embed(curve, [power], max_error=MAX_ERROR, active=on)


def dispatch(curves, fuel_block=embedded):
    model = pyo.ConcreteModel()
    model.hours, model.plants = pyo.RangeSet(0, 23), pyo.Set(initialize=list(UNITS))
    index = model.plants * model.hours
    model.power, model.on = pyo.Var(index), pyo.Var(index, domain=pyo.Binary)
    model.starts = pyo.Var(index, bounds=(0, 1))
    model.fuel = pyo.Block(
        index, rule=lambda _, u, t: fuel_block(curves[u], model.power[u, t], model.on[u, t])
    )
    model.met = pyo.Constraint(model.hours, rule=lambda m, t: sum(m.power[:, t]) == DEMAND[t])
    model.started = pyo.Constraint(
        index, rule=lambda m, u, t: m.starts[u, t] >= m.on[u, t] - m.on[u, (t - 1) % 24]
    )
    model.cost = pyo.Objective(
        expr=sum(model.fuel[key].outputs[0] + START_COST * model.starts[key] for key in index)
    )
    return model


if __name__ == "__main__":
    model = dispatch({name: fuel_curve(*unit) for name, unit in UNITS.items()})
    results = pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 1e-3})
    print(f"{results.solver.termination_condition}, cost {pyo.value(model.cost):,.0f}")
    for name in UNITS:
        print(f"{name:>6}", "".join(".#"[round(on.value)] for on in model.on[name, :]))
    worst = max(block.report().embedding_error for block in model.fuel.values())
    print(f"every curve is within its error: {worst <= MAX_ERROR}")
    vv.export(model, "dispatch.lp")
