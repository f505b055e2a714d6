# A curve with its interval for each of names, and after them in the data the line called
# reference; y_of places a value, and y_tics sets the tics for a height, labelled or not.
# Up to five share a plot; more get a panel each, with the others in grey.
eval measure_names
x_label = 'Fast tier ('.size_unit.')'
x_end = 1.03 * largest_bytes / size_scale
set xrange [0:x_end]
set yrange [0:y_top]
left = 37
area_width = page_width - left - right

point = "using ($1 / size_scale):(y_of($2))"
band = "using ($1 / size_scale):(y_of($3)):(y_of($4)) with filledcurves notitle"
curve = "with lines linewidth 2 dashtype dash(styles[i]) linecolor rgb colour(styles[i]) notitle"
mark = "with points pointtype marker(shapes[i]) linewidth 1.5 linecolor rgb colour(styles[i])"
reference_line = "with lines linewidth 1.6 dashtype 3 linecolor 'black'"

if (|names| <= 5) {
    longest = max(longest, strlen(reference))
    eval one_plot(|names| + 1)
    eval y_tics(area_height, 1)
    plot for [i = 1:|names|] data index i - 1 @band fillcolor rgb faded(styles[i], 0.84), \
         for [i = 1:|names|] data index i - 1 @point @curve, \
         for [i = 1:|names|] data index i - 1 @point @mark pointsize dot notitle, \
         for [i = 1:|names|] keyentry with linespoints linewidth 1.5 dashtype dash(styles[i]) \
             pointtype marker(shapes[i]) pointsize dot linecolor rgb colour(styles[i]) title names[i], \
         data index |names| @point @reference_line title reference
} else {
    gap = 9
    eval lay_out_panels
    page_height = bottom + area_height + 24
    eval open_page
    eval name_axes
    eval place_key(1)
    set xtics x_step(x_end, panel_width)
    set multiplot
    do for [i = 1:|names|] {
        eval panel(i)
        eval y_tics(panel_height, (i - 1) % columns == 0)
        plot for [j = 1:|names|] data index j - 1 @point \
                 with lines linewidth 0.8 linecolor rgb 0xc8c8c8 notitle, \
             data index i - 1 @band fillcolor rgb faded(styles[i], 0.78), \
             data index |names| @point @reference_line title reference, \
             data index i - 1 @point @curve, \
             data index i - 1 @point @mark pointsize 0.75 * dot notitle
        unset label
        unset key
    }
    unset multiplot
}
