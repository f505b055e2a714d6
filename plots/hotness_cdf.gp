# The cumulative distribution of samples per sampled page, with the percentiles in names marked.
eval measure_names
x_label = 'Samples per page of '.page_size
y_label = 'Sampled pages, cumulative (%)'
eval one_plot(|names|)

end = max(10, 1.5 * largest)
set logscale x
set xrange [0.8:end]
set format x '%g'
set yrange [0:103]
set ytics 20
set table $steps
plot '+' every ::0::0 using (1):(0) with table
plot data index 0 using 2:4 with table
plot '+' every ::0::0 using (end):(1) with table
unset table
plot $steps using 1:(100 * $2) with steps linewidth 2.5 linecolor rgb colour(0) notitle, \
     for [i = 1:|names|] data index 1 every ::i - 1::i - 1 using 1:(100 * $2) \
         with points pointtype marker(i - 1) pointsize dot linewidth 1.5 linecolor 'black' title names[i]
