"""The problems restated from the papers for CVXPY, sharing no code with the library."""

import warnings
from contextlib import suppress

import cvxpy as cp
import numpy as np
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel

import vvsvr_pyomo as vv


def gram(kernel, X):
    if isinstance(kernel, vv.RBF):
        return rbf_kernel(X * np.sqrt(kernel.gamma), gamma=1)
    if isinstance(kernel, vv.Polynomial):
        return polynomial_kernel(X, degree=kernel.degree, gamma=kernel.gamma, coef0=kernel.coef0)
    return linear_kernel(X)


def features(K):
    values, vectors = np.linalg.eigh(K)
    kept = values > 1e-14 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept]) if kept.any() else np.zeros((len(K), 1))


def data(problem):
    """K, Y and the weights, without the rows of weight 0, in the units of the fit."""
    weights = np.ones(len(problem.X)) if problem.sample_weight is None else problem.sample_weight
    X, Y = (A.reshape(len(A), -1)[weights > 0] for A in (problem.X, problem.Y))
    weights = weights[weights > 0]

    def standard(A):
        mean = np.average(A, axis=0, weights=weights)
        deviation = np.sqrt(np.average((A - mean) ** 2, axis=0, weights=weights))
        return (A - mean) / np.where(deviation > 1e-12, deviation, 1) if problem.standardize else A

    return gram(problem.kernel, standard(X)), standard(Y), weights


def objective(problem, weights, errors, norm_squared, coef=None):
    if isinstance(problem, vv.AggregatedSVRProblem):
        return norm_squared / 2 + problem.C * cp.sum(
            weights @ cp.pos(cp.abs(errors) - problem.epsilon)
        )
    p = getattr(problem, "p", 2)
    if p in (1, 2, np.inf):
        norms = cp.norm(errors, p, axis=1)
    else:
        norms = cp.hstack([cp.pnorm(errors[i], p) for i in range(errors.shape[0])])
    excess = cp.pos(norms - problem.epsilon)
    if isinstance(problem, vv.VVSVRProblem):
        return norm_squared / 2 + problem.C * (weights @ excess)
    absolute = getattr(problem, "loss", "") == "absolute"
    total = norm_squared + problem.C * (weights @ (excess if absolute else cp.square(excess)))
    if getattr(problem, "D", 0):
        l1 = problem.penalty == "l1"
        total += problem.D * (cp.sum(cp.norm(coef, 2, axis=1)) if l1 else cp.sum_squares(coef))
    return total


def minimum(total, constraints=()):
    problem = cp.Problem(cp.Minimize(total), list(constraints))
    # Clarabel sometimes breaks down on the way to 1e-11; 1e-9 is still far below what is compared.
    for tolerance in (1e-11, 1e-9):
        with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
            limits = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance)
            problem.solve(solver="CLARABEL", **limits)
            break
    return total.value


def optimum(problem):
    K, Y, weights = data(problem)
    L, b = features(K), cp.Variable((1, Y.shape[1]))
    coef = cp.Variable(Y.shape) if getattr(problem, "D", 0) else None
    W = cp.Variable((L.shape[1], Y.shape[1])) if coef is None else L.T @ coef
    errors = Y - Y.mean(axis=0) - L @ W - np.ones((len(Y), 1)) @ b
    return minimum(objective(problem, weights, errors, cp.sum_squares(W), coef))


def value_of(result):
    """The objective at a result's own coefficients and bias."""
    problem = result.problem
    K, Y, weights = data(problem)
    G = result.coef if problem.sample_weight is None else result.coef[problem.sample_weight > 0]
    errors = cp.Constant(Y - result.bias - K @ G)
    return objective(problem, weights, errors, np.sum(G * (K @ G)), cp.Constant(G)).value
