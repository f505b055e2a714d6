# A bar for each of names and each of workloads, up to ceiling unless that is 0. They stand in
# groups where these fit; otherwise each workload gets a panel, with a row for each policy.
eval measure_names
count = |names|
groups = |workloads|
longest_workload = 0
do for [w = 1:groups] { longest_workload = max(longest_workload, strlen(workloads[w])) }
stats data using (100 * (valid(4) ? $4 : $2)) nooutput
end = ceiling ? 104 * ceiling : max(1.06 * STATS_max, 1)

array values[count * groups]
stats data using (values[int(column(-2) * groups + $1)] = valid(2) ? 100 * $2 : 0) nooutput
extent(w, i) = min(values[(i - 1) * groups + w] / end, 1)  # of the axis

whisker = "pointtype -1 linewidth 0.8 linecolor rgb 0x303030 notitle"
mark = "with points pointtype marker(shapes[i]) linewidth 1.5 linecolor rgb colour(styles[i])"

is_upright = groups > 1 && count <= 7 && groups * (count + 1) * 5 <= area_width
if (is_upright) {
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
    group_width = real(area_width) / groups
    do for [w = 1:groups] {
        do for [i = 1:count] {
            eval bar(styles[i], left + (x(w, i) - 0.5 - 0.43 * step) * group_width, bottom, \
                     0.86 * step * group_width, extent(w, i) * area_height)
        }
    }

    # gnuplot's key cannot show the hatching.
    unset key
    rows = key_rows(count)
    entry_width = longest * letter + 29
    do for [i = 1:count] {
        key_x = (page_width - ceil(real(count) / rows) * entry_width) / 2 + (i - 1) / rows * entry_width
        key_y = page_height - 6 - (i - 1) % rows * 9
        eval bar(styles[i], key_x + 2, key_y - 3.2, 17, 6.4)
        set label names[i] left font small at screen across(key_x + 19), up(key_y) offset 0.8, -0.15 \
            point pointtype marker(shapes[i]) pointsize 0.8 * dot linewidth 1.5 \
            linecolor rgb colour(styles[i])
    }
    plot for [i = 1:count] data index i - 1 \
             using (x($1, i)):(100 * $2):(100 * $3):(100 * $4) with yerrorbars @whisker, \
         for [i = 1:count] data index i - 1 using (x($1, i)):(100 * $2) \
             @mark pointsize 0.8 * dot
} else {
    left = 8 + longest * letter
    area_width = page_width - left - right
    gap = 12
    row_height = count > 7 ? 8.5 : 13
    panel_height = row_height * count

    # Titles are shortened where that keeps the figure on a page.
    fitting(title_width) = floor((area_width + gap) / (max(title_width + 4 - gap, 30) + gap))
    needed = ceil(real(groups) / max(floor(tallest / (panel_height + 14)), 1))
    fit = max(fitting(longest_workload * letter), min(needed, fitting(0)))
    rows = ceil(real(groups) / max(fit, 1))
    columns = ceil(real(groups) / rows)
    panel_width = real(area_width + gap) / columns - gap
    room = floor((panel_width + gap - 4) / letter + 0.01)
    shortened(s) = strlen(s) <= room ? s : s[1:room / 2].'…'.s[strlen(s) - (room - 1) / 2 + 1:*]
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
        set label shortened(workloads[w]) center font small \
            at graph 0.5, screen up(panel_y(w) + panel_height + 6)
        do for [i = 1:((w - 1) % columns ? 0 : count)] {
            set label names[i] right font small at screen across(left - 4), first i
        }
        do for [i = 1:count] {
            eval bar(styles[i], panel_x(w), panel_y(w) + (count - i + 0.12) * row_height, \
                     extent(w, i) * panel_width, 0.76 * row_height)
        }
        plot for [i = 1:count] data index i - 1 every ::w - 1::w - 1 \
                 using (100 * $2):(i):(100 * $3):(100 * $4) with xerrorbars @whisker, \
             for [i = 1:count] data index i - 1 every ::w - 1::w - 1 using (100 * $2):(i) \
                 @mark pointsize 0.8 * dot
        unset label
        unset object
        unset arrow
    }
    unset multiplot
}
