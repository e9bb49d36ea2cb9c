# Writes the completion for bash: the file `template`, with a case for each verb in place of @CASES@.

function print_cases(v, words,    i, o, offer) {
    for (i = 1; i <= options[v]; i++) {
        o = v SUBSEP i
        words = trimmed(words " " long[o] (short[o] == "" ? "" : " " short[o]))
        offer = trimmed(value_sort(o) " " choices(o))
        if (value[o] != "" && long[o] != "")
            print "    '" v " " long[o] "') echo " offer " ;;"
        if (value[o] != "" && short[o] != "")
            print "    '" v " " short[o] "') echo " offer " ;;"
    }
    print "    '" v " options') echo choices " words " ;;"
    print "    '" v " operands') echo " (runs_command[v] ? "command" : "file") " ;;"
}

END {
    for (n = 1; n <= verbs; n++)
        names = names " " verb[n]
    while ((getline line <template) > 0) {
        if (line !~ /@CASES@/) {
            print line
            continue
        }
        for (n = 0; n <= verbs; n++)
            print_cases(verb[n], n ? "" : names)
    }
}
