"""Relatives of Tyler's estimator, each with the residual of its defining equation."""
