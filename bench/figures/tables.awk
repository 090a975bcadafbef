# Prints a page with its tables of figures drawn afresh.
function text(raw) {
  gsub(/[|<*\\]/, "\\\\&", raw)
  return raw
}

function amount(job, side,   value, unit) {
  value = field[job, side] + 0
  unit = field[job, "unit"]
  if (unit == "calls") return value " calls"
  if (unit == "us" && value < 1) return three_digits(1000 * value) " ns"
  if (unit == "us" && value >= 1000) return three_digits(value / 1000) " ms"
  return three_digits(value) " " (unit == "us" ? "µs" : unit)
}

function print_row(job, label, peer, rest) {
  print "| " text(label) " | " amount(job, "ours") " | " text(peer) " | " amount(job, "peer") " | " rest " |"
}

function print_headlines(   k, job) {
  print "| Job | Ours | Peer | Peer's | Speed |\n|---|---|---|---|---|"
  for (k = 1; k <= headline_count; k++) {
    job = headline[k, "job"]
    print_row(job, headline[k, "label"], headline[k, "peer"], three_digits(speed(job)) " ×")
  }
}

# A missed target is bold.
function print_matching(pattern,   k, job, bold, found) {
  print "| Job | Ours | Peer | Peer's | Ratio | Target |\n|---|---|---|---|---|---|"
  for (k = 1; k <= job_count; k++) {
    if ((job = jobs[k]) !~ pattern) continue
    found = 1
    bold = field[job, "verdict"] == "met" ? "" : "**"
    print_row(job, job, field[job, "against"], three_digits(field[job, "ratio"] + 0) " | " \
      bold (field[job, "bound"] == "<=" ? "≤ " : "≥ ") field[job, "target"] bold)
  }
  if (!found) die(FILENAME ":" FNR ": no job matches " pattern)
}

replacing && /^\|/ { next }
{ print; replacing = 0 }
/^<!-- figures: .* -->$/ {
  replacing = 1
  chosen = substr($0, 15, length($0) - 18)
  if (chosen == "headlines") print_headlines()
  else print_matching(chosen)
}
