# The share of accesses that the hottest share of memory serves. Needs the names `workload`
# and `weight`.
set title workload
set xlabel 'Hottest share of memory (%)'
set ylabel (format eq 'txt' ? '%' : 'Accesses, by '.weight.' (%)')
set xrange [0:100]
set yrange [0:102]
set key bottom right
plot figure.'.dat' using (100 * $1):(100 * $2) with lines linestyle 1 title 'held-out samples', \
     '' using (100 * $1):(100 * $3) with lines linestyle 2 title 'upper bound'
