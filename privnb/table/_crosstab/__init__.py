"""Published tables of counts and sums, with small cells hidden so that totals keep them hidden."""
