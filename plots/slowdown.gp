# The modelled slowdown against the size of the fast tier. Where it passes 200%, an axis that is
# logarithmic above a few percent keeps the target in sight.
stats data using (valid(4) ? $4 : $2) nooutput
is_log = STATS_max > 2
y_label = is_log ? 'Modelled slowdown (%, log)' : 'Modelled slowdown (%)'
y_of(slowdown) = is_log ? asinh(20 * slowdown) : 100 * slowdown
y_top = 1.05 * y_of(max(STATS_max, 0.01))
power(e) = e < 5 ? sprintf('%.0f', 10.0 ** e) : sprintf('1e%d', e)
log_tic(e, labelled) = sprintf("'%s' %f", labelled ? power(e) : '', y_of(10.0 ** (e - 2)))
log_tics(e, labelled) = e ? log_tics(e - 1, labelled).', '.log_tic(e, labelled) \
                          : labelled ? "'0' 0" : "'' 0"
y_tics(height, labelled) = is_log ? 'set ytics ('.log_tics(9, labelled).')' \
                                  : even_y_tics(round_up(y_top * 13 / height), labelled)
