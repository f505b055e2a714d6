# Memory over time, for each of names. Styles 0 to 2 have a point in the middle of each slice,
# and the cgroup's a line through its readings.
eval measure_names
x_label = time_label
y_label = 'Memory ('.size_unit.')'
eval one_plot(|names|)

stats data index |names| - 1 using 3 nooutput
reading_step = STATS_records / 8 + 1
stats data using ($3 / size_scale) nooutput
set xrange [0:time_end]
set yrange [0:max(1.06 * STATS_max, 1)]
point = "using (($1 + $2) / 2 / time_scale):($3 / size_scale)"
plot for [i = 1:|names|] data index i - 1 @point \
         with lines linewidth 2 dashtype dash(styles[i]) linecolor rgb colour(styles[i]) notitle, \
     for [i = 1:|names|] data index i - 1 every (styles[i] > 2 ? reading_step : 1) @point \
         with points pointtype marker(styles[i]) pointsize 1.1 * dot linewidth 1.5 \
         linecolor rgb colour(styles[i]) title names[i]
