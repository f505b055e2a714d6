# Bars in the 22 fills that need no colour: plain or one of five hatchings, wide or close, each in
# white on the colour and in the colour on a tint. The lines are drawn one by one, since gnuplot's
# own patterns are few and differ between formats.
array hatchings[11] = ['', '/', 'x', '\', '|', '+', '/', 'x', '\', '|', '+']
hatching(style) = hatchings[style % 11 + 1]
pitch(style) = style % 11 > 5 ? 2.1 : 4.2
is_pale(style) = style % 2
paler(c, amount) = int(c + (255 - c) * amount)
tint(rgb, amount) = paler(rgb >> 16, amount) * 0x10000 + paler(rgb >> 8 & 255, amount) * 0x100 + \
    paler(rgb & 255, amount)

# These take the bar's own coordinates.
stroke(x1, y1, x2, y2) = sprintf("set arrow nohead back linewidth 0.9 linecolor rgb %d \
    from screen %f, %f to screen %f, %f", is_pale(bar_style) ? colour(bar_style) : 0xffffff, \
    across(bar_x + x1), up(bar_y + y1), across(bar_x + x2), up(bar_y + y2))
diagonal(d, rises) = (x1 = max(d - bar_h, 0), x2 = min(d, bar_w), \
    stroke(x1, rises ? bar_h - d + x1 : d - x1, x2, rises ? bar_h - d + x2 : d - x2))
has(kinds) = hatching(bar_style) ne '' && strstrt(kinds, hatching(bar_style)) > 0
lines_in(length, spacing) = floor(length / spacing + 0.5)
centred(k, length) = length / 2.0 + (k - (lines_in(length, spacing) + 1) / 2.0) * spacing

# eval bar(...) puts one behind the next plot. Set is_upright first: '|' runs across a bar, since
# along it, it would pass for an error bar.
bar(style, x, y, w, h) = (bar_style = style, bar_x = x, bar_y = y, bar_w = w, bar_h = h, \
    spacing = pitch(style), w > 0 && h > 0 ? draw_bar : '')
draw_bar = "set object rectangle back noclip from screen across(bar_x), up(bar_y) \
        to screen across(bar_x + bar_w), up(bar_y + bar_h) linewidth 0.7 \
        fillcolor rgb tint(colour(bar_style), is_pale(bar_style) ? 0.82 : 0.25) \
        fillstyle solid border rgb colour(bar_style); \
    nr_diagonals = lines_in(bar_w + bar_h, 1.41 * spacing); \
    do for [k = 1:has('/x') * nr_diagonals] { eval diagonal((k - 0.5) * 1.41 * spacing, 1) }; \
    do for [k = 1:has('\\x') * nr_diagonals] { eval diagonal((k - 0.5) * 1.41 * spacing, 0) }; \
    do for [k = 1:has(is_upright ? '+' : '|+') * lines_in(bar_w, spacing)] { \
        eval stroke(centred(k, bar_w), 0, centred(k, bar_w), bar_h) }; \
    do for [k = 1:has(is_upright ? '|+' : '+') * lines_in(bar_h, spacing)] { \
        eval stroke(0, centred(k, bar_h), bar_w, centred(k, bar_h)) }"
