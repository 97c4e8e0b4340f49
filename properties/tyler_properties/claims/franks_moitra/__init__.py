"""Franks and Moitra (2020), Rigorous guarantees for Tyler's M-estimator via quantum expansion."""
