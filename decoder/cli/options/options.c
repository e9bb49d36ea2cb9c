#include "decoder/cli/options/options.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>

#include "decoder/base/duration.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/options/help.h"
#include "trace/format/size.h"

/* getopt_long returns an option's letter or, if it has none, this plus the number of its row. */
#define FIRST_ROW_CODE 256

static const struct gt_verb *running_verb;

int gt_verb_start(const struct gt_verb *verb, int argc, char **argv)
{
    running_verb = verb;
    return verb->run(argc, argv);
}

void gt_usage_error(const char *format, ...)
{
    char problem[512];
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    gt_die("%s; see 'gputrace %s --help'", problem, running_verb->name);
}

static void expand(gt_options *rows, const struct gt_option *table, size_t offset,
                   bool includes_unlisted)
{
    for (; table->name || table->letter || table->paragraph || table->group; table++) {
        struct gt_option row = *table;
        row.offset += offset;
        if (row.is_unlisted && !includes_unlisted)
            continue;
        assert(rows->count < GT_MAX_OPTIONS);
        if (row.group)
            expand(rows, row.group, row.offset, includes_unlisted);
        else
            rows->items[rows->count++] = row;
    }
}

gt_options gt_options_expand(const struct gt_option *table, bool includes_unlisted)
{
    gt_options rows = { 0 };
    expand(&rows, table, 0, includes_unlisted);
    return rows;
}

unsigned gt_argument_choice(const struct gt_argument *argument, const char *text)
{
    const char *const choices = argument->option->choices, *end = choices;
    unsigned position = 0;
    for (const char *choice = choices; *choice; choice = end + strspn(end, ", "), position++) {
        end = choice + strcspn(choice, ",");
        if (choice + strlen(text) == end && !strncasecmp(choice, text, strlen(text)))
            return position;
    }
    gt_usage_error("%s takes %.*s, not '%s'", argument->flag, (int)(end - choices), choices, text);
}

uint64_t gt_argument_size(const struct gt_argument *argument)
{
    uint64_t bytes;
    if (!gt_size_parse(argument->text, &bytes))
        gt_usage_error("%s takes a size such as 512MiB or 1.5G, not '%s'", argument->flag,
                       argument->text);
    return bytes;
}

uint64_t gt_argument_duration_ns(const struct gt_argument *argument)
{
    uint64_t ns;
    if (!gt_duration_parse(argument->text, &ns))
        gt_usage_error("%s takes a time such as 90s or 10m, not '%s'", argument->flag,
                       argument->text);
    return ns;
}

void gt_take_duration(const struct gt_argument *argument)
{
    *(uint64_t *)argument->field = gt_argument_duration_ns(argument);
}

static uint64_t number_of(const struct gt_argument *argument)
{
    const struct gt_option *const option = argument->option;
    char *end;
    const uint64_t number = strtoull(argument->text, &end, 10);
    if (end == argument->text || *end || number < option->min || number > option->max)
        gt_usage_error("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       argument->flag, option->min, option->max, argument->text);
    return number;
}

/* The field is a bool, an enum, or an integer of 32 or 64 bits. */
static void store_integer(const struct gt_argument *argument, uint64_t value)
{
    if (argument->option->size_bytes == sizeof(bool))
        *(bool *)argument->field = value;
    else if (argument->option->size_bytes == sizeof(uint32_t))
        *(uint32_t *)argument->field = (uint32_t)value;
    else if (argument->option->size_bytes == sizeof(uint64_t))
        *(uint64_t *)argument->field = value;
}

static void take(const struct gt_option *option, const char *text, void *request, bool is_repeat)
{
    const struct gt_argument argument = {
        .option = option,
        .flag = option->letter ? gt_keepf("-%c", option->letter) : gt_keepf("--%s", option->name),
        .text = text,
        .field = (char *)request + option->offset,
    };
    if (option->is_single && is_repeat)
        gt_usage_error("%s may be given once", argument.flag);
    if (option->take)
        option->take(&argument);
    else if (!option->value)
        store_integer(&argument, true);
    else if (option->choices)
        store_integer(&argument, gt_argument_choice(&argument, text));
    else if (option->max)
        store_integer(&argument, number_of(&argument));
    else if (option->size_bytes)
        *(const char **)argument.field = text;
}

static int code_of(const gt_options *rows, size_t i)
{
    return rows->items[i].letter ? rows->items[i].letter : FIRST_ROW_CODE + (int)i;
}

/* The table in the two forms that getopt_long reads, with -h and --help added. */
struct getopt_tables {
    char letters[2 * GT_MAX_OPTIONS + sizeof "+:h"];
    struct option names[GT_MAX_OPTIONS + 2];
};

static struct getopt_tables getopt_tables_of(const gt_options *rows, bool stops_at_operand)
{
    struct getopt_tables tables = { .names = { { "help", no_argument, NULL, 'h' } } };
    char *letter = stpcpy(tables.letters, stops_at_operand ? "+:h" : ":h");
    struct option *name = tables.names + 1;
    for (size_t i = 0; i < rows->count; i++) {
        const struct gt_option *const row = &rows->items[i];
        if (row->letter)
            letter += sprintf(letter, "%c%s", row->letter, row->value ? ":" : "");
        if (row->name)
            *name++ = (struct option){ row->name, row->value ? required_argument : no_argument,
                                       NULL, code_of(rows, i) };
    }
    return tables;
}

uint64_t gt_options_parse(int argc, char **argv, void *request)
{
    const gt_options rows = gt_options_expand(running_verb->options, true);
    const struct getopt_tables tables = getopt_tables_of(&rows, running_verb->runs_command);
    uint64_t given = 0;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) >= 0;) {
        if (code == 'h') {
            gt_help_print_verb(stdout, running_verb);
            exit(GT_EXIT_CLEAN);
        }
        if (code == ':')
            gt_usage_error("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > ' ' && optopt < 0x7f)
            gt_usage_error("unknown option -%c", optopt);
        if (code == '?')
            gt_usage_error("unknown option %s", argv[optind - 1]);
        for (size_t i = 0; i < rows.count; i++) {
            if (code_of(&rows, i) == code) {
                take(&rows.items[i], optarg, request, given >> i & 1);
                given |= UINT64_C(1) << i;
            }
        }
    }
    return given;
}
