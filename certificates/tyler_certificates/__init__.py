"""Certificates about Tyler's M-estimator: found by any means, checked exactly."""
