# Tyler's estimator in R.
#
#   tyler check examples/tyler_shape.R:tyler_shape --tier core

tyler_shape <- function(x, tolerance = 1e-10, max_steps = 3000) {
  stopifnot(all(is.finite(x)))
  x <- x[rowSums(x != 0) > 0, , drop = FALSE]
  x <- x / apply(abs(x), 1, max)
  p <- ncol(x)
  factor <- diag(p)
  for (step in seq_len(max_steps)) {
    z <- t(forwardsolve(factor, t(x)))
    scatter <- p / nrow(x) * crossprod(z / sqrt(rowSums(z^2)))
    # The residual is whitened, so neither units nor conditioning can fool it.
    if (norm(scatter - diag(p), "F") < tolerance) return(tcrossprod(factor))
    factor <- factor %*% t(chol(scatter))
    factor <- factor / max(abs(factor))
    if (any(diag(factor)^2 < 1e-14 * rowSums(factor^2))) stop("too many rows lie in a subspace")
  }
  stop("no convergence: the estimator may not exist")
}
