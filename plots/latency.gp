# The cumulative distribution of latency, for each data source in names.
eval measure_names
x_label = 'Latency (cycles)'
y_label = 'Samples, cumulative (%)'
eval one_plot(|names|)

set logscale x
set xrange [decade(least / 1.05):10 * decade(largest * 1.05)]
set format x (largest < 1e5 ? '%g' : '1e%L')
set yrange [0:103]
set ytics 20

# A marker stands wherever a curve passes another quarter.
passes(share) = (before = so_far, so_far = share, floor(4 * share) > floor(4 * before))
plot for [i = 1:|names|] data index i - 1 using 2:(100 * $4) \
         with steps linewidth 2 dashtype dash(styles[i]) linecolor rgb colour(styles[i]) notitle, \
     for [i = 1:|names|] data index i - 1 every ::0::0 using 2:(100 * $4) \
         with impulses linewidth 2 dashtype dash(styles[i]) linecolor rgb colour(styles[i]) notitle, \
     for [i = 1:|names|] data index i - 1 \
         using 2:(so_far = $0 > 0 ? so_far : 0, passes($4) ? 100 * $4 : NaN) \
         with points pointtype marker(styles[i]) pointsize dot linewidth 1.5 \
         linecolor rgb colour(styles[i]) title names[i]
