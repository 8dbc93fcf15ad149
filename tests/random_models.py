"""Random decision models, written in awkward but legitimate ways, each beside its plain form.

In the plain form every number is about 1, apart from penalties. It is solved at each point of a
grid and each choice of the binaries, so no bound may exceed the best of those.
"""

import itertools
from functools import cache

import highspy
import numpy as np
import pyomo.environ as pyo
from scipy.optimize import linprog

import vvsvr_pyomo as vv

GRID = np.linspace(0, 1, 201)


@cache
def curves(kind):
    X = GRID[::5]
    Y = np.column_stack([1 + 0.6 * np.sin(7 * X) + X, 1 + 0.7 * np.cos(9 * X)])
    kernel = [vv.RBF(10), vv.RBF(30), vv.Polynomial(3), vv.Linear()][kind]
    return vv.fit(vv.VVSVRProblem(X, Y, C=100, kernel=kernel)).predictor


class Plain:
    """min cost . (q, z, u, v, x), with low <= rows @ (q, z, u, v, x) <= high and 0 <= q <= caps.

    A row whose switch is k holds only where z[k] is 0.
    """

    def __init__(self, random):
        self.predictor = curves(random.choice(4, p=[0.4, 0.3, 0.15, 0.15]))
        flows, self.n_binaries = random.integers(2, 5), random.integers(3)
        count, slacks = random.integers(2, 6), random.integers(3)
        self.n_amounts = flows + slacks
        rows = random.normal(size=(count, self.n_amounts + self.n_binaries + 3)).round(2)
        rows *= random.random(rows.shape) < 0.55
        rows[:, flows:-3] = 0
        rows[np.arange(count), random.integers(flows, size=count)] = random.choice([-1, 1], count)
        point = np.concatenate([random.uniform(0, 2, rows.shape[1] - 3), self.at(random.random())])
        levels = (rows @ point).round(2)
        self.high = np.where(random.random(count) < 0.3, levels, np.inf)
        self.low = np.where(self.high == levels, levels, levels - random.choice([0, 0.5], count))
        # A shortfall is penalised, and in half the cases cannot be avoided.
        for k in range(slacks):
            rows[k, flows + k], demand = 1, random.choice([0, 30])
            self.low[k], self.high[k] = self.low[k] + demand, self.high[k] + demand
        self.rows, self.switches = rows, random.integers(-2, self.n_binaries, count)
        self.caps = np.append(random.choice([3, 10, np.inf], flows), [np.inf] * slacks)
        self.caps[rows[self.switches >= 0, : self.n_amounts].any(axis=0) & (self.caps > 10)] = 100
        self.cost = random.normal(size=rows.shape[1]).round(2)
        self.cost[:-3] = np.abs(self.cost[:-3])
        self.cost[flows : self.n_amounts] = 10.0 ** random.choice([2, 4, 6, 7, 9], slacks)

    def at(self, x):
        return np.append(self.predictor.predict([x]), x)

    def least_on_grid(self):
        count, values = self.n_amounts, [np.inf]
        highs = highspy.Highs()
        highs.silent()
        highs.setOptionValue("primal_feasibility_tolerance", 1e-10)
        highs.addVars(count, np.zeros(count), self.caps)
        highs.changeColsCost(count, np.arange(count), self.cost[:count])
        for row in self.rows:
            highs.addRow(0, 0, count, np.arange(count), row[:count])
        points = np.column_stack([self.predictor.predict(GRID), GRID])
        for z, point in itertools.product(
            itertools.product([0, 1], repeat=self.n_binaries), points
        ):
            rest = np.append(z, point)
            for k, ends in enumerate((self.ends(z) - self.rows[:, count:] @ rest).T):
                highs.changeRowBounds(k, *ends)
            highs.run()
            if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                amounts = np.clip(highs.getSolution().col_value, 0, self.caps)
                values.append(self.cost @ np.append(amounts, rest))
        return min(values)

    def ends(self, z):
        is_off = [k >= 0 and z[k] == 1 for k in self.switches]
        return np.where(is_off, [[-np.inf], [np.inf]], [self.low, self.high])

    def violation(self, point):
        (low, high), levels = self.ends(point[self.n_amounts : -3]), self.rows @ point
        return max(0, *(low - levels), *(levels - high))


def transport(m, random):
    """Adds a part that is hardly linked to the rest, if at all, and gives its excess cost."""
    supply, unit = random.integers(20, 40, 3), 10.0 ** random.integers(-6, 9)
    demand, cost = random.multinomial(supply.sum(), [0.25] * 4), random.uniform(0.01, 0.1, 12)
    rows = np.vstack([np.kron(np.eye(3), np.ones(4)), np.kron(np.ones(3), np.eye(4))])
    ends, kind = np.append(supply, demand), random.choice(["balance", "demand", "profit"])
    cost = cost - (kind == "profit") / 5
    m.flow = pyo.Var(range(12), bounds=(0, None if random.random() < 0.7 else 1e15))
    for k, (row, end) in enumerate(zip(rows, (unit * ends).tolist())):
        total = sum(m.flow[j] for j in np.flatnonzero(row))
        is_capacity = kind == "profit" or k < 3
        m.rows.add(
            total == end if kind == "balance" else total <= end if is_capacity else total >= end
        )
    if random.random() < 0.5:
        m.rows.add(m.flow[0] >= m.svr.outputs[0] - 3)
    least = linprog(cost, A_eq=rows, b_eq=ends).fun
    return sum(c / unit * flow for c, flow in zip(cost.tolist(), m.flow.values())) - least


def disguised(plain, random):
    """The model, the expressions of the plain variables, and the objective's unit."""

    def sometimes(choices, otherwise):
        return float(random.choice(choices)) if random.random() < 0.3 else otherwise

    m = pyo.ConcreteModel()
    m.x, m.rows = pyo.Var(bounds=(0, 1)), pyo.ConstraintList()
    m.q, m.z = pyo.Var(range(plain.n_amounts)), pyo.Var(range(plain.n_binaries), domain=pyo.Binary)
    m.svr = vv.embed(plain.predictor, [m.x], domain=random.choice(["box", "envelope", "hull"]))
    terms = []
    for q, cap in zip(m.q.values(), plain.caps.tolist()):
        unit = sometimes([1e-6, 1e-3, 0.7, 1e3, 1e6], 1)
        offset = unit * sometimes([-40, 273.15, 2025, 1e5], 0)
        q.setlb(offset)
        q.setub(offset + unit * cap if cap < np.inf else sometimes([1e12, 1e20], None))
        terms.append((q - offset) / unit)
    terms += [*m.z.values(), *m.svr.outputs.values(), m.x]
    for row, low, high, k in zip(plain.rows.tolist(), plain.low, plain.high, plain.switches):
        body = sum(weight * term for weight, term in zip(row, terms) if weight)
        body += sometimes([6e-17, -2e-16, 1e-13], 0) * terms[random.integers(len(terms))]
        room = sometimes([1e4, 1e6], 2000) * m.z[k] if k >= 0 else 0
        for _ in range(1 + (random.random() < 0.2)):
            factor = sometimes([1e-6, 1e-3, 0.1, 3, 1e3, 1e6], 1)
            if low == high and k < 0:
                m.rows.add(factor * body == factor * low)
                continue
            m.rows.add(factor * (body + room) >= factor * low)
            if high < np.inf:
                m.rows.add(factor * (body - room) <= factor * high)
    if loose := sometimes([1e4, 1e9], 0):
        m.rows.add(sum(terms[:2]) <= loose)
    annex = transport(m, random) if random.random() < 0.3 else 0
    unit = sometimes([1e-6, 1e-3, 1e3, 1e6], 1) * int(random.choice([-1, 1]))
    goal = unit * sum((c * term for c, term in zip(plain.cost.tolist(), terms)), annex)
    if random.random() < 0.2:
        m.total = pyo.Var()
        m.rows.add(m.total == goal)
        goal = m.total
    m.goal = pyo.Objective(expr=goal, sense=pyo.minimize if unit > 0 else pyo.maximize)
    return m, terms, unit
