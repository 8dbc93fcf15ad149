Model status
Optimal

# Primal solution values
Feasible
Objective 16.6694385437965
# Columns 10
beta(1) 10
beta(2) -10
beta(3) 3.1352265195911
mu(0) 5.7724841918798
mu(1) 6.8647734804089
alpha(0) 10
alpha(1) 10
alpha(2) 10
alpha(3)_59fb7237 3.1352265195911
beta(0) -10
# Rows 9
c_e_balance(0)_ 0
c_u_upper(0)_ -20
c_u_upper(1)_ 0
c_u_upper(2)_ -20
c_u_upper(3)_ 0
c_u_lower(0)_ 0
c_u_lower(1)_ -20
c_u_lower(2)_ 0
c_u_lower(3)_ -6.2704530391822

# Dual solution values
Feasible
# Columns 10
beta(1) 0
beta(2) 0
beta(3) 0
mu(0) 0
mu(1) 0
alpha(0) 0.4010268765199
alpha(1) 0.2889360322756
alpha(2) 0.690247579475
alpha(3)_59fb7237 0
beta(0) 0
# Rows 9
c_e_balance(0)_ 1.7005679625231
c_u_upper(0)_ 0
c_u_upper(1)_ 0.3889370322756
c_u_upper(2)_ 0
c_u_upper(3)_ 0.1000003135227
c_u_lower(0)_ 0.5010278765199
c_u_lower(1)_ 0
c_u_lower(2)_ 0.790248579475
c_u_lower(3)_ 0

# Basis
HiGHS_basis_file v2
Valid
# Columns 10
beta(1) 1
beta(2) 1
beta(3) 1
mu(0) 4
mu(1) 1
alpha(0) 2
alpha(1) 2
alpha(2) 2
alpha(3)_59fb7237 1
beta(0) 1
# Rows 9
c_e_balance(0)_ 0
c_u_upper(0)_ 1
c_u_upper(1)_ 2
c_u_upper(2)_ 1
c_u_upper(3)_ 2
c_u_lower(0)_ 2
c_u_lower(1)_ 1
c_u_lower(2)_ 2
c_u_lower(3)_ 4
