# The fast share against the size of the fast tier.
y_label = 'Fast share of '.weight.' (%)'
y_of(share) = 100 * share
y_top = 103
y_tics(height, labelled) = even_y_tics(height < 60 ? 50 : 25, labelled)
