"""Segmentation, boosting, regression and Bayesian selection, run on the verified formulas."""
