# Reads the files `results` and `headlines`. A job that was run twice has its last figures.
#   jobs[1..job_count], and field[JOB, COLUMN]
#   headline[1..headline_count, "job"], and likewise "label" and "peer"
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

# The peer's time over ours.
function speed(job) {
  return field[job, "bound"] == "<=" ? 1 / field[job, "ratio"] : field[job, "ratio"] + 0
}

function three_digits(x) {
  return sprintf(x >= 99.95 || x == 0 ? "%.0f" : x >= 9.995 ? "%.1f" : "%.2f", x)
}

BEGIN {
  column_count = split("device against unit ours peer ratio bound target verdict", columns, " ")
  row_count = read_csv(results, result)
  for (row = 1; row <= row_count; row++) {
    job = result[row, "job"]
    if (!((job, "ratio") in field)) jobs[++job_count] = job
    for (k = 1; k <= column_count; k++) field[job, columns[k]] = result[row, columns[k]]
  }
  headline_count = read_csv(headlines, headline)
  for (row = 1; row <= headline_count; row++)
    if (field[headline[row, "job"], "ratio"] + 0 <= 0)
      die(results " has no figure for \"" headline[row, "job"] "\"")
}
