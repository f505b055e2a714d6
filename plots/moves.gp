# The memory promoted and demoted so far, in a panel for each of names.
eval measure_names
x_label = time_label
y_label = 'Moved so far (bytes)'
left = 37
area_width = page_width - left - right
gap = 27
eval lay_out_panels
page_height = bottom + area_height + 24
eval open_page
eval name_axes
eval place_key(1)

set xtics x_step(time_end, panel_width)
set multiplot
do for [i = 1:|names|] {
    set autoscale
    stats data index i - 1 using (max($2, $3) * $4) nooutput
    unit = STATS_max > 0 ? min(floor(log(1.2 * STATS_max) / log(1024)), 4) : 1
    size_scale = 1024.0 ** unit
    y_top = STATS_max > 0 ? 1.08 * STATS_max / size_scale : 1
    set xrange [0:time_end]
    set yrange [0:y_top]
    set ytics STATS_max > 0 ? round_up(y_top / (panel_height < 60 ? 3.5 : 5)) : 2
    set format y '%g'.'KMGT'[unit:unit]
    set ytics add ('0' 0)
    eval panel(i)
    plot keyentry with linespoints linewidth 2 pointtype 7 pointsize 0.75 * dot linecolor rgb grey \
             title 'promoted (marked)', \
         data index i - 1 using ($1 / time_scale):($2 * $4 / size_scale) \
             with linespoints linewidth 2.5 linecolor rgb colour(styles[i]) \
             pointtype marker(shapes[i]) pointsize 0.75 * dot pointinterval 10 notitle, \
         data index i - 1 using ($1 / time_scale):($3 * $4 / size_scale) \
             with lines linewidth 1.3 dashtype 2 linecolor 'black' title 'demoted'
    unset label
    unset key
}
unset multiplot
