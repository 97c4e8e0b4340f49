"""The claims of the lecture notes on Gaussian polynomials and robust covariance (ids L8-...)."""
