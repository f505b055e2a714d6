# The share of the weight that the hottest memory serves, with the hot sets in names marked.
eval measure_names
x_label = 'Hottest memory ('.size_unit.')'
y_label = 'Share of '.weight.' (%)'
eval one_plot(has_held_out ? 5 : 1)

size(share) = share * memory_bytes / size_scale
set xrange [0:size(1.02)]
set yrange [0:103]
set ytics 20
plot for [i = 1:has_held_out] data index 0 using (size($1)):(100 * $2) \
         with lines linewidth 2.5 linecolor rgb colour(0) title 'held out', \
     data index 0 using (size($1)):(100 * $3) \
         with lines linewidth 1.6 dashtype 2 linecolor rgb grey title 'upper bound', \
     for [i = 1:has_held_out * |names|] data index 1 every ::i - 1::i - 1 \
         using ($1 / size_scale):(100 * $2) \
         with points pointtype marker(i - 1) pointsize dot linewidth 1.5 linecolor 'black' title names[i]
