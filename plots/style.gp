# What every figure shares. Needs `figure`, the name of its files, and `format`.
set encoding utf8
if (format eq 'pdf') { set terminal pdfcairo noenhanced size 3.33in, 2.3in font 'sans,11' }
if (format eq 'png') { set terminal pngcairo noenhanced size 800, 550 font 'sans,14' }
if (format eq 'svg') { set terminal svg noenhanced size 480, 330 font 'sans,12' background 'white' }
if (format eq 'txt') { set terminal dumb noenhanced nofeed size 78, 24 }
set output figure.'.'.format

set border 3
set tics nomirror out
if (format ne 'txt') { set grid linetype 1 linecolor '#e0e0e0' }
set style line 1 linecolor '#0072b2' linewidth 2.5
set style line 2 linecolor '#d55e00' linewidth 2 dashtype 2
