"""From failed properties to the faults behind them.

`iterates` and `rivals` ask what a wrong answer would be right for, and `triggers` what makes a
failure come and go. `replication` keeps only what holds for other failures too, and `inference`
puts that into a cause. `grouping` joins the failures that share one, and `assembly` reports them.
"""
