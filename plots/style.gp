# What every figure shares. Lengths are in points at final size, and start at the lower left.
set encoding utf8
page_width = 72 * (width eq 'double' ? 7.0 : 3.33)  # fits ACM's and USENIX's templates
tallest = 580  # of the plots, to leave a page room for the axis and a caption
font_size = 8
small_size = 7
face = 'Helvetica'
small = ','.small_size
letter = 0.56 * small_size  # room for an average letter
data = figure.'.dat'

# Okabe and Ito's colours, with indigo for black, which is kept for bounds and targets.
# No two of the first 105 styles share both colour and marker.
array colours[7] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288]
array markers[15] = [7, 4, 9, 12, 11, 2, 6, 5, 8, 13, 10, 1, 15, 3, 14]
array dashes[4] = [1, 2, 4, 5]
colour(style) = colours[style % 7 + 1]
marker(style) = markers[style % 15 + 1]
dash(style) = dashes[style % 4 + 1]
faded(style, amount) = colour(style) + 0x1000000 * int(255 * amount)
grey = 0x606060

max(a, b) = a > b ? a : b
min(a, b) = a < b ? a : b
across(x) = real(x) / page_width
up(y) = real(y) / page_height
decade(x) = 10.0 ** floor(log10(x))
# The least of 1, 2 and 5 times a power of ten that is at least x.
round_up(x) = decade(x) * (x <= decade(x) ? 1 : x <= 2 * decade(x) ? 2 : x <= 5 * decade(x) ? 5 : 10)
round_down(x) = decade(x) * (x >= 5 * decade(x) ? 5 : x >= 2 * decade(x) ? 2 : 1)
# The distance between the tics of a short horizontal axis, which gets at least two.
x_step(end, length) = min(round_up(end * 18.0 / length), round_down(end))

# eval open_page, once page_height is known.
open_page = "eval open_".format."; eval open_output"
open_output = "set output figure.'.'.format"
open_pdf = "set terminal pdfcairo noenhanced size page_width / 72, page_height / 72.0 \
    font face.','.font_size fontscale 0.75; dot = 0.44"
open_svg = "set terminal svg noenhanced size page_width / 0.75, page_height / 0.75 \
    font face.','.font_size fontscale 1 / 0.75 linewidth 0.67 background 'white'; dot = 0.7"
open_png = "set terminal pngcairo noenhanced size page_width / 0.24, page_height / 0.24 \
    font face.','.font_size fontscale 3.125 linewidth 2.08 dashlength 0.8; dot = 1.7"

# eval frame(...) puts the next plot's axes there.
frame(x, y, w, h) = sprintf("set lmargin at screen %f; set rmargin at screen %f; \
    set bmargin at screen %f; set tmargin at screen %f", across(x), across(x + w), up(y), up(y + h))

# eval name_axes centres x_label and y_label on the area that the plots take.
left = 33
bottom = 27
right = 12
area_width = page_width - left - right
area_height = 112
name_axes = "set label 1 x_label center at screen across(left + area_width / 2), up(6); \
    set label 2 y_label center rotate by 90 at screen across(6), up(bottom + area_height / 2)"

# eval measure_names finds the longest of the array names, and the key that they need.
measure_names = "longest = 0; do for [i = 1:|names|] { longest = max(longest, strlen(names[i])) }"
key_rows(count) = ceil(real(count) / max(1, floor((page_width - 8) / (longest * letter + 29))))
key_height(count) = 9 * key_rows(count) + 7
place_key(count) = sprintf("set key at screen 0.5, 1 - up(1) center top vertical maxrows %d \
    Left reverse samplen 2.5 spacing 1.15 font small", key_rows(count))

# eval one_plot(entries) opens a page with one plot, under a key of that many entries.
one_plot(entries) = sprintf("page_height = bottom + area_height + key_height(%d); eval open_page; \
    eval frame(left, bottom, area_width, area_height); eval name_axes; ", entries).place_key(entries)

# eval lay_out_panels makes room for a panel for each of names, gap apart; panel(i) is its frame.
lay_out_panels = "fit = floor((area_width + gap) / (max(longest * letter + 4 - gap, 44) + gap)); \
    rows = ceil(real(|names|) / max(fit, 1)); columns = ceil(real(|names|) / rows); \
    panel_width = real(area_width + gap) / columns - gap; \
    panel_height = rows == 1 ? 90 : rows == 2 ? 60 : 38; \
    area_height = rows * (panel_height + 14) - 14"
panel_x(i) = left + (i - 1) % columns * (panel_width + gap)
panel_y(i) = bottom + (rows - 1 - (i - 1) / columns) * (panel_height + 14)
panel(i) = frame(panel_x(i), panel_y(i), panel_width, panel_height). \
    sprintf("; set label 3 names[%d] center font small at graph 0.5, screen %f", i, \
            up(panel_y(i) + panel_height + 6)). \
    (i + columns > |names| ? "; set format x '%g'" : "; set format x ''")

even_y_tics(step, labelled) = sprintf("set ytics %g format '%s'", step, labelled ? '%g' : '')

set border 3 linewidth 1
set tics nomirror out scale 0.4, 0.2 font small
set xtics offset 0, 0.35
set ytics offset 0.5, 0
set grid linetype 1 linewidth 0.6 linecolor rgb 0xe4e4e4
set errorbars 0.4
set pointintervalbox 0.01  # a white disc behind each error bar, which 0 does not remove
set style fill solid noborder
