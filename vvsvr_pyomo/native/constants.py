"""The built-in solver's tuned numbers. They change its speed, never what it certifies."""

# The working set
FIRST_ROWS, WHOLE_ROWS = 40, 60  # up to the second, all rows are the first
FIRST_DISTANCE, LEAST_DISTANCE = 0.3, 1e-4  # from the KKT conditions, in units of the error
FIRST_ROUGH_GAP, FIRST_ROUGH_GAP_SCSVR = 0.05, 0.5
EXACT_BELOW_VIOLATION = 0.003  # rounds are solved roughly until no row violates by more
SCOUTING_GAP = 1e-5  # to which the built-in solver finds the first rows for another
MAX_DROPS = 3  # a row leaves at most this often, so the loop cannot cycle
MAX_ROUNDS = 100  # in which a subsolver may ask for the same rows again
MAX_CACHED_ROWS = 2048  # SCSVR prices with all of K, which up to 32 MB is kept between rounds
SHORTLIST, MAX_SHORTLISTS = 3000, 8  # a large problem is solved on this many rows at a time
SHORTLISTS_FROM = 30_000  # rows
LISTED_SHARE, LISTED_NEAR = 0.15, 0.01  # SCSVR lists this share, and all rows this near to entry
PASS_WORK, INTERIOR_STEPS = 20, 15  # a pass over K, per entry; and the Hessians of such a round
FIRST_LIST_VIOLATION = 0.03  # below this, SCSVR draws its list of candidates from all rows
NOISY_MISFIT = 0.55  # a misfit that keeps more than this share over a round is taken for noise
ABSORBED_SHARE = 0.4  # and so is this share of the new rows becoming support vectors
NOISY_SHARE, MOSTLY_NOISE = 1 / 20, 1 / 8  # of rows that violate; at the second all rows are taken
TELLING_SHARE, TELLING_ROWS = 1 / 16, 300  # the set needs either before noise is inferred
LARGE_SET, FULL_SET, MANY_CENTERS = 0.25, 0.82, 400  # a set this large and full takes all rows too
STALLED_MISFIT, CHECKED_SUPPORT = 0.75, 2000  # from here, half the violators must fit in memory
PROBE_ROWS = 64  # a sample that says whether data are noisy
LEAST_PROBED_ROWS, MOST_PROBED_ROWS = 200, 6000  # fewer are solved whole; more show it in rounds
OUTSIDE_SHARE, NOISY_ERROR = 0.3, 0.05  # they are if so many miss the tube, and by this much
GROWTH, NOISY_GROWTH = 0.6, 1.5  # new rows per support vector in a round

# Choosing new rows: the fewest in a round, and how many candidates are weighed for each
NEW_ROWS_IF_QUICK, NEW_CENTERS_IF_QUICK, NEW_ROWS_IF_SLOW = (32, 3), (45, 8), (30, 20)
MAX_WEIGHED_ROWS, MAX_POOL = 200, 1000  # more new rows than the first are not weighed
NEAR_SHARE, NEAREST, FARTHEST = 0.2, 2e-4, 0.02  # rows this far inside the tube are kept
LEAST_SCORE = 0.01  # of the worst violator's

# Choosing a method, by counts of floating-point operations
CALL = 1e5  # a call into NumPy
PROX_WORK, GENERAL_PROX_WORK = 800, 20_000  # per entry: in closed form, and for any p
DOUBLE_WORK = 3  # a product in double precision, against one in single
SEARCHING_GAP = 0.9  # above this, ADMM is given two batches with each rho
SETTLED_RESIDUAL = 1e-4  # against the coefficients; from here Newton steps are few
ADMM_CALLS, NEWTON_CALLS = 15, 150  # in a step
NEWTON_STEPS = 7, 22  # about this many finish from ADMM: near the end with one output, and else
WARM_STEPS, WARM_BATCHES = 7, 16  # Newton and ADMM, from the optimum of a like problem
ADMM_LEAST_ROWS = 60
DENSE_ROWS = 7000  # up to here K is held whole

# Sketches. Their errors are in units of ADMM's rho.
SKETCH_LEAST_ROWS, SKETCH_SHARE, MAX_SKETCH_RANK, SKETCH_BYTES = 550, 0.25, 3500, 6e8
LEAST_SKETCH_RANK = 300  # a job is refused if memory holds no sketch of this rank
GUESS_ERROR, SKETCH_ERROR = 5, 3  # wanted for a guess, and for an inverse
BEARABLE_ERROR, HOPELESS_ERROR = 20, 300  # past these K itself is inverted: held whole, and not
OUTGROWN = 50  # a sketch is made anew if rho wants to be this much smaller
GUESS_RESIDUAL, MAX_GUESS_BATCHES = 3e-3, 15

# Holding settled rows
HOLDING_LEAST_ROWS, MOST_UNDECIDED = 700, 0.7
NEAR_PER_FREE, NEAR_PER_WRONG, LEAST_NEAR, MAX_NEW_UNDECIDED = 0.15, 1, 60, 2500
FIRST_NEAR = 0.55  # more per free row, in the first round
MUCH_SUPPORT = 200  # in an earlier fit
WARM_DISTANCE = 0.03  # of a start from an earlier fit
MAX_HOLDING_ROUNDS = 100
FIRST_HELD_GAP, EXACT_BELOW_GAP = 1e-3, 1e-4

# ADMM
STEPS_PER_BATCH = 10
RELAXATION = 1.6
ANDERSON_MEMORY = 20
BOUNDED_RHO = 0.3  # times |E| / |G|, where all support is at its bound
OUTLYING = 4  # an error counts for at most this many times what four rows in five have
MAX_RHO_CHANGES, RHO_MISMATCH = 8, 3
DRIFT, DRIFT_RHO = 0.05, 10  # a residual that stays this large, against |G|, raises rho so much
DRIFT_OVER = 0.01  # and at this residual it may fall again, once
RHO_RANGE, RHO_IN_ERROR = (0.12, 10), 0.1  # a row's own: in the common one, and the sketch's error
REWEIGHING_BATCHES = 6  # after which those are chosen anew, for an exact factor
SINGLE_PRECISION_CONDITION = 2e6

# Newton's method
MAX_INNER_STEPS = 40
FIRST_SIGMA, LARGEST_SIGMA = 2.5, 1e13
SIGMA_GROWTH = {2: 10, 6: 5, MAX_INNER_STEPS: 2}  # by the most steps that an iteration took
BIAS_DAMPING = 1e6
INNER_RESIDUAL, INNER_DECREMENT = 1e-2, 1e-5  # against the proximal move
AT_REST = 1e-22  # a squared move this small, against the squared coefficients, is round-off
NOTABLE_STEP = 1e-9  # in the objective
FLAT_SLOPE = 0.1  # of the first slope, at which a line search ends
STEPS_FOR_MORE_DIGITS, DEAR_WORK = 12, 5e9  # once the gap is reached; none if each is so dear
FRUITLESS_STEPS = 80  # without halving a small gap
POLISH_STEPS, POLISH_DISTANCE = 40, 1e-3

# The interior-point method on the dual
CENTRING_CALLS, MAX_CENTRING_STEPS = 400, 40
NEWTON_CREDIT = 9  # Newton steps may cost this many of its steps, about half of a run
STIFF_STEPS = 22  # Newton takes more than this where ADMM needs double precision
CENTRED_GAP, CENTRING_RIDGE = 1e-15, 1e-14
CENTRED_INSIDE = 1e-3  # a coefficient this small, against the room in the tube, is zero
NEAR_GAP = 1e-3  # a path that ends further off is lost in round-off
CENTRED_SIGMA = 10

# SCSVR goes on by an interior-point method after this many steps
SEMISMOOTH_STEPS, CHEAP_STEPS = 40, 8000  # the second is divided among the centers
MANY_NEW = 0.1  # a share of the centers, with which a hard problem goes to that method at once
DEAR_CENTERS, GAP_HEADROOM = 800, 30  # with so many, steps end this far below the gap
LEAST_PROGRESS = 0.7  # a refinement of the multipliers must shrink the gap to this share
REFINEMENTS = 4  # steps without a tube, where the first leaves only round-off
FAR_VIOLATION, NEAR_VIOLATION = 3, 0.1  # a lasso takes ridge steps from the first to the second
REWEIGHTINGS = 10  # at most so many
HOPELESS_NOISE, HOPELESS_STEPS = 0.01, 25  # against D; dear Newton steps then seldom gain
LOST_GAP = 1e-4  # above this, a group lasso is solved again with a damped Hessian
MAX_ACTIVE_SET = 200  # centers, up to which an active-set method mends a lasso

# The bias that minimises the loss
BIAS_GAP, COARSE_BIAS_GAP, COARSE_BIAS_ROWS = 1e-10, 1e-6, 61

# Greedy centers
MAX_CANDIDATES, MAX_GREEDY_ROWS = 1500, 8000

# Kept from one fit of a sequence to the next
MOST_KEPT_ROWS = 2500  # 100 MB
KEPT_RHO, RHO_LEAD = 1.9, 1.5  # an inverse serves within the first factor; a new one looks ahead
