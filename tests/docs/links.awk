# Prints "anchor PAGE#NAME" for each heading, as GitHub names it; "link PAGE:LINE TARGET" for each
# link inside the project; and "path PAGE:LINE PATH" for each path of the tree in backquotes.
/^ *```/ { inside = !inside }
inside { next }
/^#+ / {
  name = tolower($0)
  sub(/^#+ /, "", name)
  gsub(/[^a-z0-9_ -]/, "", name)
  gsub(/ /, "-", name)
  repeats = seen[FILENAME, name]++
  print "anchor", FILENAME "#" name (repeats ? "-" repeats : "")
}
{
  for (rest = $0; match(rest, /\]\([^) ]*\)/); rest = substr(rest, RSTART + RLENGTH))
    if ((target = substr(rest, RSTART + 2, RLENGTH - 3)) !~ /^https?:/)
      print "link", FILENAME ":" FNR, target
  path = "`(bench|docs|examples|glue|gpu|runtime|tests|util)/[A-Za-z0-9_./-]+[` ]"
  for (rest = $0; match(rest, path); rest = substr(rest, RSTART + RLENGTH))
    print "path", FILENAME ":" FNR, substr(rest, RSTART + 1, RLENGTH - 2)
}
