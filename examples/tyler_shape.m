function shape = tyler_shape(x)
  % Tyler's estimator in Octave or MATLAB.
  %
  %   tyler check examples/tyler_shape.m --tier core
  assert(all(isfinite(x(:))), 'x must be finite');
  x = x(any(x, 2), :);
  x = x ./ max(abs(x), [], 2);
  [n, p] = size(x);
  factor = eye(p);
  for step = 1:3000
    z = x / factor';
    z = z ./ sqrt(sum(z .^ 2, 2));
    scatter = p / n * (z' * z);
    % The residual is whitened, so neither units nor conditioning can fool it.
    if norm(scatter - eye(p), 'fro') < 1e-10
      shape = factor * factor';
      return
    end
    factor = factor * chol(scatter, 'lower');
    factor = factor / max(abs(factor(:)));
    if any(diag(factor) .^ 2 < 1e-14 * sum(factor .^ 2, 2))
      error('too many rows lie in a subspace');
    end
  end
  error('no convergence: the estimator may not exist');
end
