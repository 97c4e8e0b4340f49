"""Properties that gate implementations of Tyler's M-estimator."""
