# Reads clang's dump of a C file. For what follows the typedef the_headers_start_here, prints lines
# of "function NAME TYPE", "variable NAME TYPE", "typedef NAME TYPE", "enumerator NAME", and
# "member TYPEDEF.NAME TYPE".

/TypedefDecl.* the_headers_start_here / { started = 1; next }
!started || / implicit / { next }

{
  split($0, quoted, "'")
  word_count = split(quoted[1], words, " ")
  name = words[word_count]
  type = quoted[2]
}

/^[|`]-FunctionDecl/ && !/ static( inline)?$/ { print "function", name, type }
/^[|`]-VarDecl/ && / extern$/ { print "variable", name, type }
/^..[|`]-EnumConstantDecl/ { print "enumerator", name }
/^[|`]-RecordDecl/ { member_count = 0 }
/^..[|`]-FieldDecl/ { members[++member_count] = name " " type }
/^[|`]-TypedefDecl/ {
  print "typedef", name, type
  for (i = 1; i <= member_count; i++)
    print "member", name "." members[i]
  member_count = 0
}
