"""Keep an implementation right over time: vectors, baselines, comparisons and first set-up."""
