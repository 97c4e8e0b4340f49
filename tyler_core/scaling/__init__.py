"""Operator scaling, of which Tyler's estimator is a special case."""
