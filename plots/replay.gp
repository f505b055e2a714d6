# The measured fast share of each replay against the predicted, for each policy in names.
eval measure_names
longest = max(longest, 8)
x_label = 'Predicted fast share (%)'
y_label = 'Measured fast share (%)'
area_height = 140
eval one_plot(|names| + 1 + has_rescaled)

set xrange [0:103]
set yrange [0:103]
set xtics 20
set ytics 20
plot for [i = 1:|names|] data index i - 1 using (100 * $1):(100 * $2):(100 * $3):(100 * $4) \
         with yerrorbars pointtype -1 linewidth 1.2 linecolor rgb colour(styles[i]) notitle, \
     for [i = 1:|names|] data index i - 1 using (100 * $1):(100 * $2) \
         with points pointtype marker(styles[i]) pointsize dot linewidth 1.5 \
         linecolor rgb colour(styles[i]) title names[i], \
     for [i = 1:has_rescaled] data using (100 * $1):(100 * $5) \
         with points pointtype 1 pointsize dot linecolor rgb grey title 'rescaled', \
     x with lines linewidth 1.2 dashtype 3 linecolor 'black' title 'equal'
