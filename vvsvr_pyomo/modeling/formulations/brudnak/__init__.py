"""The models of Brudnak, "Vector-Valued Support Vector Regression"."""
