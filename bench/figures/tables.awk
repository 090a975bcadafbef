# Prints a page with its tables of figures drawn afresh.
function text(raw) {
  gsub(/[|<*\\]/, "\\\\&", raw)
  return raw
}

function amount(job, side,   value, unit) {
  value = field[job, side] + 0
  unit = field[job, "unit"]
  if (unit == "%") return ""
  if (unit == "calls") return value " calls"
  if (unit == "us" && value < 1) return three_digits(1000 * value) " ns"
  if (unit == "us" && value >= 1000) return three_digits(value / 1000) " ms"
  return three_digits(value) " " (unit == "us" ? "µs" : unit)
}

function print_table(name,   n, job, found) {
  print "| Job | Ours | Peer | Peer's | Speed |\n|---|---|---|---|---|"
  for (n = 1; n <= row_count; n++) {
    if (name == "headlines" ? !row[n, "headline"] : row[n, "table"] != name) continue
    found = 1
    job = row[n, "job"]
    print "| " text(row[n, "label"]) " | " amount(job, "ours") " | " text(row[n, "peer"]) " | " \
      amount(job, "peer") " | " (speed(job) ? three_digits(speed(job)) " ×" : "") " |"
  }
  if (!found) die(FILENAME ":" FNR ": " labels " has no table \"" name "\"")
}

replacing && /^\|/ { next }
{ print; replacing = 0 }
/^<!-- figures: .* -->$/ {
  replacing = 1
  print_table(substr($0, 15, length($0) - 18))
}
