# Reads the files `results` and `labels`. A job that was run twice has its last figures.
#   field[JOB, COLUMN]
#   row[1..row_count, "table"], and likewise "job", "label", "peer" and "headline"
function die(message) {
  print "bench/figures: " message >"/dev/stderr"
  exit 1
}

function split_csv(line, cells,   count, cell) {
  split("", cells)
  sub(/^\357\273\277/, "", line)
  sub(/\r$/, "", line)
  for (line = line ","; match(line, /^("([^"]|"")*"|[^,"]*),/); line = substr(line, RLENGTH + 1)) {
    cell = substr(line, 1, RLENGTH - 1)
    if (cell ~ /^"/) cell = substr(cell, 2, length(cell) - 2)
    gsub(/""/, "\"", cell)
    cells[++count] = cell
  }
  return count
}

# Fills table[ROW, COLUMN], and gives the number of rows.
function read_csv(file, table,   line, number, names, width, cells, rows, k) {
  while ((getline line <file) > 0) {
    if (++number == 1) {
      width = split_csv(line, names)
    } else if (line ~ /[^ \r]/) {
      if (split_csv(line, cells) != width) die(file ":" number ": this row lacks the header's columns")
      rows++
      for (k = 1; k <= width; k++) table[rows, names[k]] = cells[k]
    }
  }
  if (!rows) die(file " has no rows")
  return rows
}

# The peer's time over ours, or 0 for a row that is not about time.
function speed(job,   unit) {
  unit = field[job, "unit"]
  if (unit ~ /\/s$/) return field[job, "ours"] / field[job, "peer"]
  return unit == "us" || unit == "%" ? field[job, "peer"] / field[job, "ours"] : 0
}

function three_digits(x) {
  return sprintf(x >= 99.95 || x == 0 ? "%.0f" : x >= 9.995 ? "%.1f" : "%.2f", x)
}

BEGIN {
  column_count = split("unit ours peer", columns, " ")
  result_count = read_csv(results, result)
  for (n = 1; n <= result_count; n++)
    for (k = 1; k <= column_count; k++) field[result[n, "job"], columns[k]] = result[n, columns[k]]
  row_count = read_csv(labels, row)
  for (n = 1; n <= row_count; n++) {
    if (field[row[n, "job"], "peer"] + 0 <= 0) die(results " has no figure for \"" row[n, "job"] "\"")
    if (is_used[row[n, "label"]]++) die(labels " has two rows called \"" row[n, "label"] "\"")
    if (row[n, "headline"]) headline[++headline_count] = n
  }
}
