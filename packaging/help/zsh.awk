# Writes the completion for zsh.

function described(words) {
    gsub(/\[|\]|:|\\/, "\\\\&", words)
    return quoted(words)
}

function action(o,    sort) {
    sort = value_sort(o)
    if (sort == "choices")
        return "(" choices(o) ")"
    return sort == "file" ? "_files" : sort == "folder" ? "_files -/" : " "
}

function print_option(o, name, joiner) {
    if (name == "")
        return
    if (value[o] == "")
        print "        '*" name "[" described(about[o]) "]' \\"
    else
        print "        '*" name joiner "[" described(about[o]) "]:" described(value[o]) ":" action(o) "' \\"
}

function print_options(v,    i) {
    for (i = 1; i <= options[v]; i++) {
        print_option(v SUBSEP i, short[v, i], "+")
        print_option(v SUBSEP i, long[v, i], "=")
    }
}

END {
    print "#compdef gputrace\n# zsh completion for gputrace, made from its --help.\n"
    print "local -a verbs=("
    for (n = 1; n <= verbs; n++)
        print "    '" verb[n] ":" described(summary[verb[n]]) "'"
    print ")\nif ((CURRENT == 2)); then\n    _arguments \\"
    print_options("")
    print "        '1:verb:{_describe verb verbs}'\n    return\nfi\n"
    print "shift words\n((CURRENT--))\ncase $words[1] in"
    for (n = 1; n <= verbs; n++) {
        print verb[n] ")\n    _arguments -S \\"
        print_options(verb[n])
        if (runs_command[verb[n]])
            print "        '(-)1:command:_command_names -e' \\"
        print "        '*:file:_files'\n    ;;"
    }
    print "esac"
}
