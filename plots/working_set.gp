# Memory over time, for each of names. Styles 0 to 2 have a point in the middle of each slice,
# and the cgroup's a line through its readings.
eval measure_names
x_label = time_label
y_label = 'Memory ('.size_unit.')'
eval one_plot(|names|)

set xrange [0:time_end]
set yrange [0:*]
plot for [i = 1:|names|] data index i - 1 using (($1 + $2) / 2 / time_scale):($3 / size_scale) \
     with linespoints linewidth 2 dashtype dash(styles[i]) linecolor rgb colour(styles[i]) \
     pointtype marker(styles[i]) pointsize dot pointnumber (styles[i] > 2 ? 6 : 20) title names[i]
