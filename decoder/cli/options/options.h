/*
 * options: each verb describes its options once, in a table. The parser, --help, the man page and
 * the shell completions all read that table, so adding a flag takes one row:
 *
 *     { "depth", 0, "N", "frames in a tree (default 30)", FIELD(depth), .min = 1, .max = 200 },
 *
 * A verb collects its settings in a struct of its own, its request. Each row names the field of the
 * request that receives the value. A table ends with a row of zeros.
 */
#pragma once

#include <getopt.h>
#include <stddef.h>

#include "decoder/base/base.h"

/* One use of an option on the command line. */
struct gt_argument {
    const struct gt_option *option;
    const char *flag; /* what messages call the option: its letter, as in "-j", or else "--depth" */
    const char *text; /* the value as it was typed, or NULL if the option takes none */
    void *field;
};

/* Rows give the first four fields by position, so they are not ordered to save padding. */
struct gt_option {    // NOLINT(clang-analyzer-optin.performance.Padding)
    const char *name; /* without the dashes; NULL if the option has only a letter */
    char letter;      /* 0 for none */

    /*
     * What the help calls the value, or NULL if there is none. The shells complete a FILE or a PATH
     * with files, and a FOLDER, DIR or DIRS with folders.
     */
    const char *value;

    /* An empty text puts the option on the next row's line, where they share that row's text. */
    const char *help;

    /* Set with GT_FIELD. An option that has no field is checked and then ignored. */
    size_t offset, size_bytes;

    /*
     * Converts the value and stores it. Most rows leave this out, and their field receives:
     *   - true, if the option takes no value;
     *   - the position of the value among the `choices`, if there are any;
     *   - a number from `min` to `max`, if `max` is set;
     *   - otherwise, the text itself.
     */
    void (*take)(const struct gt_argument *argument);
    const char *choices; /* such as "text, json" */
    uint64_t min, max;

    const char *formats; /* if set, the verb allows the option only with these values of --format */
    bool is_single;      /* giving it twice is an error */
    bool is_unlisted;    /* it is accepted, but neither the help nor the completions show it */

    /* Two kinds of row are not options. Use GT_PARAGRAPH and GT_GROUP to write them. */
    const char *paragraph;
    const struct gt_option *group;
};

#define GT_FIELD(type, member) \
    .offset = offsetof(type, member), .size_bytes = sizeof(((type *)NULL)->member)

/* Text between the options in the help. If it ends with a colon, it is a heading. */
#define GT_PARAGRAPH(text) .paragraph = (text)

/* Includes a table that several verbs share. GT_FIELD says where the struct that it fills is. */
#define GT_GROUP(table) .group = (table)

struct gt_verb {
    const char *name, *summary;
    const char *example, *usage; /* both without the leading "gputrace" */
    const char *description;
    const struct gt_option *options;
    bool runs_command; /* its operands are a command, so its own options end at the first of them */
    int (*run)(int argc, char **argv);
};

#define GT_MAX_OPTIONS 64 /* rows of one verb, with those of its groups */

typedef struct {
    struct gt_option items[GT_MAX_OPTIONS];
    size_t count;
} gt_options;

/* The rows of a table, with each group replaced by its own rows. */
gt_options gt_options_expand(const struct gt_option *table, bool includes_unlisted);

/* Runs the verb, which the functions below then work for. argv[0] is not an argument. */
int gt_verb_start(const struct gt_verb *verb, int argc, char **argv);

/*
 * Fills the request from the command line, and leaves `optind` at the first operand. A mistake or
 * --help ends the command. In the result, bit i is set if row i of the expanded table was given.
 */
uint64_t gt_options_parse(int argc, char **argv, void *request);

/* Prints one line that points to the verb's help, and exits with 2. */
_Noreturn void gt_usage_error(const char *format, ...) GT_PRINTF(1);

/* For `take` functions. They end the command if the text is not valid. */
unsigned gt_argument_choice(const struct gt_argument *argument, const char *text);
uint64_t gt_argument_size(const struct gt_argument *argument);
uint64_t gt_argument_duration_ns(const struct gt_argument *argument);

/* The `take` function of an option whose field is a length of time, in nanoseconds. */
void gt_take_duration(const struct gt_argument *argument);
