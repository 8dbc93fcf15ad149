"""Standard test functions of computer experiments, each on the unit cube."""

import numpy as np


def _stretched(U, *ranges):
    return [low + u * (high - low) for u, (low, high) in zip(U.T, ranges)]


def friedman(U):
    a, b, c, d, e = U.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def borehole(U):
    ranges = [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63.1, 116), (700, 820)]
    rw, r, Tu, Hu, Tl, Hl, L, Kw = _stretched(U, *ranges, (1120, 1680), (9855, 12045))
    log = np.log(r / rw)
    return 2 * np.pi * Tu * (Hu - Hl) / (log * (1 + 2 * L * Tu / (log * rw**2 * Kw) + Tu / Tl))


def _hartmann(U, A, P):
    distances = (np.array(A) * (U[:, None, : len(A[0])] - 1e-4 * np.array(P)) ** 2).sum(axis=2)
    return -np.exp(-distances) @ [1.0, 1.2, 3.0, 3.2]


def hartmann3(U):
    P = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return _hartmann(U, [[3, 10, 30], [0.1, 10, 35]] * 2, P)


def hartmann6(U, inputs=6):
    A = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    P = [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991]]
    P += [[2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]]
    return _hartmann(U, np.array(A)[:, :inputs], np.array(P)[:, :inputs])


def hartmann4(U):
    return hartmann6(U, 4)


def ishigami(U):
    a, b, c = _stretched(U, *[(-np.pi, np.pi)] * 3)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def piston(U):
    ranges = [
        (30, 60),
        (0.005, 0.02),
        (0.002, 0.01),
        (1e3, 5e3),
        (9e4, 11e4),
        (290, 296),
        (340, 360),
    ]
    M, S, V0, k, P0, Ta, T0 = _stretched(U, *ranges)
    A, gas = P0 * S + 19.62 * M - k * V0 / S, P0 * V0 * Ta / T0
    V = S / (2 * k) * (np.sqrt(A**2 + 4 * k * gas) - A)
    return 2 * np.pi * np.sqrt(M / (k + S**2 * gas / V**2))


def peaks(U):
    x, y = _stretched(U, (-3, 3), (-3, 3))
    hills = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2) - np.exp(-((x + 1) ** 2) - y**2) / 3
    return hills - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)


def sample(function, rows, inputs, noise, seed):
    """Uniform rows. `noise` is a share of the standard deviation; any further inputs are idle."""
    random = np.random.default_rng(seed)
    y = function(U := random.random((rows, inputs)))
    return U, (y + random.normal(0, noise * y.std(), rows))[:, None]
