"""The four problems, and their mathematics: objectives, KKT conditions, bias and certificate."""

from .base import Problem
from .brudnak import AggregatedSVRProblem, VVSVRProblem
from .drezet import SCSVRProblem, SquaredSVRProblem

__all__ = ["AggregatedSVRProblem", "Problem", "SCSVRProblem", "SquaredSVRProblem", "VVSVRProblem"]
