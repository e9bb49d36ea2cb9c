# Writes the completion for fish.

function argument(o,    sort) {
    sort = value_sort(o)
    if (sort == "choices")
        return " -x -a '" choices(o) "'"
    if (sort == "folder")
        return " -x -a '(__fish_complete_directories)'"
    return sort == "file" ? " -r -F" : sort == "nothing" ? " -x" : ""
}

function print_options(v, start,    i, o) {
    for (i = 1; i <= options[v]; i++) {
        o = v SUBSEP i
        print start (short[o] == "" ? "" : " -s " substr(short[o], 2)) \
            (long[o] == "" ? "" : " -l " substr(long[o], 3)) argument(o) " -d '" quoted(about[o]) "'"
    }
}

END {
    print "# fish completion for gputrace, made from its --help.\n"
    print "function __gputrace_verb_is\n    set -l words (commandline -opc)"
    print "    test \"$words[2]\" = \"$argv\"\nend\n"
    start = "complete -c gputrace -n __gputrace_verb_is -f"
    print_options("", start)
    for (n = 1; n <= verbs; n++)
        print start " -a " verb[n] " -d '" quoted(summary[verb[n]]) "'"
    for (n = 1; n <= verbs; n++) {
        start = "complete -c gputrace -n '__gputrace_verb_is " verb[n] "'"
        print ""
        print_options(verb[n], start)
        if (runs_command[verb[n]])
            print start " -n 'test (commandline -opc)[-1] = --' -a '(__fish_complete_command)'"
    }
}
