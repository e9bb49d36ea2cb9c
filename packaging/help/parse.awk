# Reads what `collect` prints, for the programs that write the man page and the completions.
#
# Verbs are verb[1..verbs], with summary[]; the command's own help has the verb "". A verb's help is
# a list of blocks, 1..blocks[v], each with a kind[] (example, usage, heading, prose, term or
# option), a label[] and a text[]. Its options are 1..options[v], each with a short[] name, a long[]
# one, the name of its value[], and about[] it.

function add_block(block_kind, block_label, block_text) {
    last = current SUBSEP (++blocks[current])
    kind[last] = block_kind
    label[last] = block_label
    text[last] = block_text
}

function trimmed(words) {
    gsub(/^ +| +$/, "", words)
    return words
}

BEGIN { current = "" }

/^@ / { verb[++verbs] = current = $2; last = ""; next }

/^ *$/ { last = ""; next }

sub(/^Examples?: */, "") { add_block("example", "", $0); next }

sub(/^Usage: */, "") { add_block("usage", "", $0); runs_command[current] = /COMMAND/; next }

/^ +gputrace / && last != "" && kind[last] ~ /example|usage/ {
    add_block(kind[last], "", trimmed($0))
    next
}

/^       / && last != "" { text[last] = trimmed(text[last] " " trimmed($0)); next }

/^ / {
    line = trimmed($0) "  "
    gap = index(line, "  ")
    add_block(line ~ /^-/ ? "option" : "term", substr(line, 1, gap - 1), trimmed(substr(line, gap)))
    next
}

last != "" && kind[last] == "prose" { text[last] = text[last] " " $0; next }

{ add_block(/:$/ ? "heading" : "prose", "", $0) }

# A label is "-o, --output FILE", or several options that share a description.
function add_options(v, block,    parts, count, i, words, o) {
    count = split(label[block], parts, /, /)
    for (i = 1; i <= count; i++) {
        if (!(i > 1 && parts[i - 1] ~ /^-[^-]$/))
            o = v SUBSEP (++options[v])
        split(parts[i], words, " ")
        if (words[1] ~ /^--/)
            long[o] = words[1]
        else
            short[o] = words[1]
        value[o] = words[2]
        about[o] = text[block]
    }
    option_named[v, long[o]] = o
}

# The words that an option's value can be, between spaces; or "" if its description is no such list.
function choices(o,    words, count, key) {
    if (value[o] ~ /^[a-z]+$/)
        return value[o]
    words = value[o] ~ /\|/ ? value[o] : about[o]
    if (match(words, /as in [a-z]+$/)) {
        key = substr(words, RSTART + 6) SUBSEP long[o]
        return key in option_named ? choices(option_named[key]) : ""
    }
    gsub(/ *\([^)]*\)/, "", words)
    sub(/^[^:]*: |^of /, "", words)
    count = gsub(/[,;]? or |[,;] |\|/, "|", words)
    if (!count || words !~ /^[a-zA-Z0-9_|-]+$/)
        return ""
    gsub(/\|/, " ", words)
    return words
}

# What to offer for an option's value: "choices", "folder", "file", "nothing", or "" for a flag.
function value_sort(o) {
    if (value[o] == "")
        return ""
    if (choices(o) != "")
        return "choices"
    if (value[o] ~ /^(FOLDER|DIR)/)
        return "folder"
    return value[o] ~ /^(FILE|PATH|TRACE)/ ? "file" : "nothing"
}

# For the inside of a shell's single quotes.
function quoted(words) {
    gsub(/'/, "'\"'\"'", words)
    return words
}

END {
    verb[0] = ""
    for (n = 0; n <= verbs; n++) {
        v = verb[n]
        for (b = 1; b <= blocks[v]; b++) {
            if (kind[v, b] == "option")
                add_options(v, v SUBSEP b)
            else if (kind[v, b] == "term" && v == "")
                summary[label[v, b]] = text[v, b]
        }
        o = v SUBSEP (++options[v])
        long[o] = "--help"
        about[o] = "show the help"
    }
}
