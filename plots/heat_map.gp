# Weight per byte by address and time. A band for each of names, with its size, ends at tops.
eval measure_names
left = 19 + max(longest, 8) * letter
right = 42
area_width = page_width - left - right
area_height = 128
page_height = bottom + area_height + 5
x_label = time_label
y_label = pages.', by address'
eval open_page
eval frame(left, bottom, area_width, area_height)
eval name_axes

heat(share, bytes) = share * nr_columns * total_bytes / bytes
stats data using (heat($5, $6)) nooutput
coldest = min(0.5, max(STATS_min, STATS_max / 1e5))
hottest = max(10, STATS_max)

do for [i = 1:|names|] {
    middle = (tops[i] + (i > 1 ? tops[i - 1] : 0)) / 2.0
    set label names[i] right font small at graph 0, first middle offset -0.5, 0.4
    set label sizes[i] right font small at graph 0, first middle offset -0.5, -0.4 textcolor rgb grey
    set arrow nohead front from graph 0, first tops[i] to graph 1, first tops[i] linewidth 1
}
set label 'Weight per byte (× mean)' center rotate by 90 \
    at screen 1 - across(6), up(bottom + area_height / 2)

# Darker is hotter, in grey too.
set palette defined (0 '#fdeeb0', 1 '#f9b45c', 2 '#e4633f', 3 '#a52c6b', 4 '#531672', 5 '#0d0829')
set colorbox user origin across(left + area_width + 4), up(bottom) size across(6), up(area_height)
set logscale cb
set cbrange [coldest:hottest]
set cbtics offset -0.7, 0 format '%g' scale 0
set xrange [0:time_end]
set xtics round_up(time_end * 26.0 / area_width)
set yrange [0:tops[|tops|]]
set border 15 front
unset ytics
unset grid
unset key
plot data using ($1 / time_scale):3:($1 / time_scale):($2 / time_scale):3:4:(heat($5, $6)) \
     with boxxyerror fillstyle solid border linewidth 0.3 linecolor palette
