# Prints the headlines as an SVG chart. Bars start at 1, on a logarithmic scale, so that half the
# speed is as long as twice. It has its own background, and so reads on any page.
function xml(raw) {
  gsub(/&/, "\\&amp;", raw)
  gsub(/</, "\\&lt;", raw)
  gsub(/>/, "\\&gt;", raw)
  return raw
}

function label(x, y, anchor, class, content) {
  printf "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\" class=\"%s\">%s</text>\n", x, y, anchor, class, content
}

function box(x, y, width, height, class) {
  printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" class=\"%s\"/>\n", x, y, width, height, class
}

function place(ratio) { return LEFT + (RIGHT - LEFT) * log(ratio / least) / log(most / least) }

function print_bar(k, y,   ratio, end, one) {
  ratio = speed(row[headline[k], "job"])
  end = place(ratio)
  one = place(1)
  label(MARGIN, y + 18, "start", "ink", xml(row[headline[k], "label"]) \
    "<tspan dx=\"8\" class=\"faint\">vs " xml(row[headline[k], "peer"]) "</tspan>")
  if (ratio >= 1) {
    box(one, y + 5, end - one, ROW - 10, "quicker")
    label(end + 6, y + 18, "start", "ink", three_digits(ratio) "×")
  } else {
    box(end, y + 5, one - end, ROW - 10, "slower")
    label(end - 6, y + 18, "end", "ink", three_digits(ratio) "×")
  }
}

BEGIN {
  WIDTH = 920; MARGIN = 16; LEFT = 540; RIGHT = 860; TOP = 44; ROW = 28
  bottom = TOP + ROW * headline_count
  least = 0.5; most = 2
  for (k = 1; k <= headline_count; k++) {
    while (speed(row[headline[k], "job"]) < least) least /= 2
    while (speed(row[headline[k], "job"]) > most) most *= 2
  }
  title = "Speed of chpl-gpu beside its peers"

  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" viewBox=\"0 0 %d %d\"", WIDTH, WIDTH, bottom + 48
  print " font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\">\n<title>" title "</title>"
  print "<style>\n.page{fill:#fff} .ink{fill:#1f2328} .faint{fill:#59636e} .grid{fill:#d1d9e0}"
  print ".quicker{fill:#2f81f7} .slower{fill:#db6d28} .title{font-size:15px;font-weight:bold}"
  print "@media (prefers-color-scheme:dark){"
  print ".page{fill:#0d1117} .ink{fill:#f0f6fc} .faint{fill:#9198a1} .grid{fill:#3d444d}}\n</style>"
  box(0, 0, WIDTH, bottom + 48, "page")
  label(MARGIN, 26, "start", "ink title", title)
  for (tick = least; tick <= most; tick *= 2) {
    box(place(tick) - 0.5, TOP, 1, bottom - TOP + 4, "grid")
    label(place(tick), bottom + 18, "middle", "faint", tick "×")
  }
  for (k = 1; k <= headline_count; k++) print_bar(k, TOP + ROW * (k - 1))
  box(place(1) - 1, TOP, 2, bottom - TOP + 4, "ink")
  label(place(1) - 8, bottom + 37, "end", "faint", "← slower")
  label(place(1) + 8, bottom + 37, "start", "faint", "faster → (logarithmic)")
  print "</svg>"
}
