# Writes the man page: the file `template`, with the help in place of @OPTIONS@ and @VERBS@.

function roff(words) {
    gsub(/\\/, "\\e", words)
    gsub(/-/, "\\-", words)
    gsub(/'/, "\\(aq", words)
    return (words ~ /^\./ ? "\\&" : "") words
}

function print_block(block) {
    if (kind[block] == "option" || kind[block] == "term")
        print ".TP\n\\fB" roff(label[block]) "\\fR\n" roff(text[block])
    else if (kind[block] == "example")
        print ".PP\nExample: " roff(text[block])
    else
        print ".PP\n" roff(text[block])
}

function print_blocks(v, kinds,    b) {
    for (b = 1; b <= blocks[v]; b++) {
        if (kind[v, b] ~ kinds)
            print_block(v SUBSEP b)
    }
}

function print_verb(v,    b) {
    print ".SS " roff(v ": " summary[v])
    for (b = 1; b <= blocks[v]; b++) {
        if (kind[v, b] == "usage")
            print "\\fB" roff(text[v, b]) "\\fR"
    }
    print_blocks(v, "prose|heading|term|option")
    print_blocks(v, "example")
}

END {
    while ((getline line <template) > 0) {
        if (line == "@OPTIONS@") {
            print_blocks("", "option")
        } else if (line == "@VERBS@") {
            for (n = 1; n <= verbs; n++)
                print_verb(verb[n])
        } else {
            sub(/@VERSION@/, version, line)
            print line
        }
    }
}
