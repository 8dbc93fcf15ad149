"""Export a model, solve the file with HiGHS alone, and read the solution back."""

import highspy

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

vv.export(vv.build(datasets.example_1(p=1), "dual"), "dual.lp")

# On the other machine, which needs nothing but dual.lp:
highs = highspy.Highs()
highs.silent()
highs.readModel("dual.lp")
highs.setOptionValue("solver", "hipo")
highs.run()
highs.writeSolution("dual.sol", 0)

# Back here, in any process that has dual.lp.json:
result = vv.read_solution("dual.lp", "dual.sol")
print(result)
result.predictor.save("model.json")
