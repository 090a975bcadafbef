# Prints a page's steps as "LINE COMMAND", and saves each one's snippet as the file `folder`/LINE.
function step(command) {
  snippet = folder "/" FNR
  printf "" >snippet
  print FNR, command
}
inside && /^ *``` *$/ { inside = 0; close(snippet); next }
inside { print substr($0, indent) >snippet; next }
/^ *```/ {
  if (FNR != marked + 1 || !marked) step("unmarked")
  inside = 1
  indent = index($0, "`")
}
/^ *<!-- test: .* -->$/ {
  marked = FNR
  step(substr($0, index($0, ":") + 2, length($0) - index($0, ":") - 5))
}
END { if (inside) step("echo this page ends inside a snippet; false") }
