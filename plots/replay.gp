# The measured quantity of each replay against the predicted, for each policy in names. Both axes
# run to ceiling, or where that is 0, as far as the data does.
eval measure_names
longest = max(longest, 8)
x_label = 'Predicted '.quantity.' (%)'
y_label = 'Measured '.quantity.' (%)'
stats data using (100 * max($1, valid(4) ? $4 : $2)) nooutput
end = ceiling ? 103 * ceiling : max(1.06 * STATS_max, 1)
stats data using (100 * min($1, valid(3) ? $3 : $2)) nooutput
start = ceiling || STATS_min > 0.03 * end ? 0 : min(STATS_min, 0) - 0.03 * end
left = 37
area_width = page_width - left - right
area_height = 140
eval one_plot(|names| + 1 + has_rescaled)

set xrange [start:end]
set yrange [start:end]
set xtics round_up((end - start) / 7.0)
set ytics round_up((end - start) / 7.0)
plot for [i = 1:|names|] data index i - 1 using (100 * $1):(100 * $2):(100 * $3):(100 * $4) \
         with yerrorbars pointtype -1 linewidth 1.2 linecolor rgb colour(styles[i]) notitle, \
     for [i = 1:|names|] data index i - 1 using (100 * $1):(100 * $2) \
         with points pointtype marker(shapes[i]) pointsize dot linewidth 1.5 \
         linecolor rgb colour(styles[i]) title names[i], \
     for [i = 1:has_rescaled] data using (100 * $1):(100 * $5) \
         with points pointtype 1 pointsize dot linecolor rgb grey title 'rescaled', \
     x with lines linewidth 1.2 dashtype 3 linecolor 'black' title 'equal'
