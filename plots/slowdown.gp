# The modelled slowdown against the size of the fast tier.
y_label = 'Modelled slowdown (%)'
stats data using (100 * (valid(4) ? $4 : $2)) nooutput
y_top = max(1.05 * STATS_max, 1)
y_step = round_up(y_top / 5)
