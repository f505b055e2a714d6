# A bar for each of names and each of workloads, up to ceiling unless that is 0. They stand in
# groups where these fit; otherwise each workload gets a panel, with a row for each policy.
eval measure_names
count = |names|
groups = |workloads|
longest_workload = 0
do for [w = 1:groups] { longest_workload = max(longest_workload, strlen(workloads[w])) }
stats data using (100 * (valid(4) ? $4 : $2)) nooutput
end = ceiling ? 104 * ceiling : max(1.06 * STATS_max, 1)

bar = "with boxxyerror fillcolor rgb faded(styles[i], 0.45) notitle"
whisker = "pointtype -1 linewidth 0.8 linecolor rgb 0x303030 notitle"
mark = "with points pointtype marker(styles[i]) linewidth 1.5 linecolor rgb colour(styles[i])"

if (groups > 1 && count <= 7 && groups * (count + 1) * 5 <= area_width) {
    is_slanted = longest_workload * letter > area_width / groups
    bottom = is_slanted ? 14 + 0.55 * longest_workload * letter : 15
    x_label = ''
    y_label = quantity
    eval one_plot(count)
    set xrange [0.5:groups + 0.5]
    set yrange [0:end]
    unset xtics
    unset grid
    set grid ytics linetype 1 linewidth 0.6 linecolor rgb 0xe4e4e4
    do for [w = 1:groups] {
        if (is_slanted) {
            set label workloads[w] right rotate by 33 font small at w + 0.2, screen up(bottom - 6)
        } else {
            set label workloads[w] center font small at w, screen up(bottom - 8)
        }
    }
    set arrow nohead from groups - 0.5, graph 0 to groups - 0.5, graph 1 dashtype 3 linecolor rgb grey
    step = 1.0 / (count + 1)
    x(w, i) = w - 0.5 + i * step
    plot for [i = 1:count] data index i - 1 \
             using 1:2:(x($1, i) - 0.45 * step):(x($1, i) + 0.45 * step):(0):(100 * $2) @bar, \
         for [i = 1:count] data index i - 1 \
             using (x($1, i)):(100 * $2):(100 * $3):(100 * $4) with yerrorbars @whisker, \
         for [i = 1:count] data index i - 1 using (x($1, i)):(100 * $2) \
             @mark pointsize 0.8 * dot title names[i]
} else {
    left = 8 + longest * letter
    area_width = page_width - left - right
    gap = 12
    fit = floor((area_width + gap) / (max(longest_workload * letter + 4 - gap, 30) + gap))
    rows = ceil(real(groups) / max(fit, 1))
    columns = ceil(real(groups) / rows)
    panel_width = real(area_width + gap) / columns - gap
    panel_height = (count > 7 ? 8.5 : 13) * count
    area_height = rows * (panel_height + 14) - 14
    page_height = bottom + area_height + 14
    x_label = quantity
    y_label = ''
    eval open_page
    eval name_axes
    set xrange [0:end]
    set xtics x_step(end, panel_width)
    set yrange [count + 0.5:0.5]
    unset ytics
    unset key
    set multiplot
    do for [w = 1:groups] {
        eval frame(panel_x(w), panel_y(w), panel_width, panel_height)
        set format x (w + columns > groups ? '%g' : '')
        set label workloads[w] center font small at graph 0.5, screen up(panel_y(w) + panel_height + 6)
        do for [i = 1:((w - 1) % columns ? 0 : count)] {
            set label names[i] right font small at screen across(left - 4), first i
        }
        plot for [i = 1:count] data index i - 1 every ::w - 1::w - 1 \
                 using 2:(i):(0):(100 * $2):(i - 0.38):(i + 0.38) @bar, \
             for [i = 1:count] data index i - 1 every ::w - 1::w - 1 \
                 using (100 * $2):(i):(100 * $3):(100 * $4) with xerrorbars @whisker, \
             for [i = 1:count] data index i - 1 every ::w - 1::w - 1 using (100 * $2):(i) \
                 @mark pointsize 0.8 * dot
        unset label
    }
    unset multiplot
}
