# The fast share against the size of the fast tier.
y_label = 'Fast share of '.weight.' (%)'
y_top = 103
y_step = 25
