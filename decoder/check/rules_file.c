/* Reads suppression files, which may mix Valgrind's { ... } entries with LeakSanitizer's lines. */
#include <ctype.h>
#include <errno.h>

#include "decoder/base/text.h"
#include "decoder/check/rules.h"

#define MAX_FILE_BYTES (16U << 20)
#define LEAK_TYPES (1U << GT_LEAK | 1U << GT_GROWTH | 1U << GT_HELD)

struct parser {
    const char *path;
    char *rest;
    unsigned line;
    struct gt_error *error;
};

/* Sets the error and returns false. `text` is what was found instead, or is empty. */
static bool refuse(const struct parser *parser, const char *problem, const char *text)
{
    return gt_fail(parser->error, "%s:%u: %s%s%.80s%s", parser->path, parser->line, problem,
                   *text ? ", not '" : "", text, *text ? "'" : "");
}

static char *trimmed(char *text)
{
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    /* Files that were joined together have a byte-order mark at each seam. */
    while (isspace((unsigned char)*text) || !strncmp(text, "\xef\xbb\xbf", 3))
        text += isspace((unsigned char)*text) ? 1 : 3;
    return text;
}

/* Returns the next line that is not blank or a comment, or NULL at the end. */
static char *next_line(struct parser *parser)
{
    while (*parser->rest) {
        char *line = parser->rest;
        const size_t length = strcspn(line, "\r\n");
        parser->rest += length + (line[length] != '\0') + !strncmp(line + length, "\r\n", 2);
        line[length] = '\0';
        parser->line++;
        for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
            if (hash > line && isspace((unsigned char)hash[-1]))
                *hash = '\0';
        }
        if (*(line = trimmed(line)) && *line != '#')
            return line;
    }
    return NULL;
}

/* Returns what follows "key:", or NULL if the line starts with something else. */
static char *value_of(char *line, const char *key)
{
    if (strncasecmp(line, key, strlen(key)))
        return NULL;
    line += strlen(key) + strspn(line + strlen(key), " \t");
    return *line == ':' ? trimmed(line + 1) : NULL;
}

static bool parse_frame(const struct parser *parser, char *line, struct gt_rule *rule)
{
    if (!strcmp(line, "...")) {
        GT_PUSH(&rule->frames, (struct gt_pattern){ .kind = GT_ANY_FRAMES });
        return true;
    }
    static const char *const keys[] = {
        [GT_FUNCTION] = "fun", [GT_OBJECT] = "obj", [GT_SOURCE] = "src"
    };
    for (enum gt_pattern_kind kind = GT_FUNCTION; kind <= GT_SOURCE; kind++) {
        char *const text = value_of(line, keys[kind]);
        if (!text || !*text)
            continue;
        char *const colon = kind == GT_SOURCE ? strrchr(text, ':') : NULL;
        const bool has_line = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
        GT_PUSH(&rule->frames,
                (struct gt_pattern){ kind,
                                     gt_keep(text, has_line ? (size_t)(colon - text) : SIZE_MAX),
                                     has_line ? (unsigned)strtoul(colon + 1, NULL, 10) : 0 });
        return true;
    }
    return refuse(parser, "expected a frame (fun:, obj:, src: or ...) or }", line);
}

/*
 * Reads a line such as "Memcheck:Leak". The rule gets no types if the entry is meant for another
 * tool, or for one of Memcheck's errors that we do not report.
 */
static bool parse_types(const struct parser *parser, char *line, struct gt_rule *rule)
{
    char *const colon = strchr(line, ':');
    if (!colon || value_of(line, "fun") || value_of(line, "obj") || value_of(line, "src"))
        return refuse(parser, "expected a name and then a kind, such as Memcheck:Leak", line);
    *colon = '\0';
    const char *const kind = trimmed(colon + 1);
    const bool is_ours = strcasestr(line, "gputrace");
    if (!is_ours && !strcasestr(line, "Memcheck"))
        return true;
    rule->types = !strcasecmp(kind, "Leak")     ? LEAK_TYPES
                  : !strcasecmp(kind, "Free")   ? 1U << GT_BAD_FREE
                  : !strcasecmp(kind, "Growth") ? 1U << GT_GROWTH
                                                : 0;
    return rule->types ||
           (!is_ours && GT_MATCHES(kind, "Addr*", "Value*", "Cond", "Param", "Overlap", "Jump",
                                   "CoreMem", "User", "Mempool", "FishyValue", "*Size*", "Bad*")) ||
           refuse(parser, "expected the kind Leak, Free or Growth", kind);
}

/* A leak that is not known to be lost or reachable counts as whichever kind the entry names. */
static uint32_t spared_by(const char *leak_kinds)
{
    return (GT_MATCHES(leak_kinds, "all", "*definite*", "*indirect*") ? 0 : 1U << GT_IS_LOST) |
           (GT_MATCHES(leak_kinds, "all", "*reachable*") ? 0 : 1U << GT_IS_REACHABLE);
}

/* Reads what follows a {. The first line is a name, the second a kind, and the rest are frames. */
static bool parse_entry(struct parser *parser, struct gt_rule *rule)
{
    const unsigned first_line = parser->line;
    char *line;
    for (size_t i = 0; (line = next_line(parser)) && strcmp(line, "{"); i++) {
        const bool is_end = !strcmp(line, "}");
        if (i == 0) {
            if (is_end)
                return refuse(parser, "this entry is empty", "");
            rule->name = gt_keep(line, SIZE_MAX);
        } else if (i == 1) {
            if (!parse_types(parser, line, rule))
                return false;
        } else if (is_end) {
            return !rule->types || rule->frames.count ||
                   refuse(parser, "this entry has no frames", "");
        } else {
            const char *const leak_kinds = value_of(line, "match-leak-kinds");
            if (leak_kinds && !strcmp(leak_kinds, "none"))
                rule->types = 0;
            else if (leak_kinds)
                rule->spared = spared_by(leak_kinds);
            else if (rule->types && !parse_frame(parser, line, rule))
                return false;
        }
    }
    parser->line = first_line;
    return refuse(parser, "this { has no }", "");
}

static bool parse_leak_line(const struct parser *parser, char *line, struct gt_rule *rule)
{
    const char *pattern = value_of(line, "leak");
    if (!pattern || !*pattern)
        return refuse(parser, "expected { or leak:PATTERN", line);
    const bool is_at_start = *pattern == '^', is_at_end = pattern[strlen(pattern) - 1] == '$';
    rule->name = gt_keepf("leak:%s", pattern);
    rule->types = LEAK_TYPES;
    rule->anywhere =
        gt_keepf("%s%.*s%s", is_at_start ? "" : "*", (int)strlen(pattern) - is_at_start - is_at_end,
                 pattern + is_at_start, is_at_end ? "" : "*");
    return true;
}

/* `text` must be MAX_FILE_BYTES + 2 zero bytes. */
static bool read_text(const char *path, char *text, struct gt_error *error)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        return gt_fail(error, "%s: %s", path, strerror(errno));
    const size_t length = fread(text, 1, MAX_FILE_BYTES + 1, file);
    const int read_errno = ferror(file) ? errno : 0;
    fclose(file);
    if (read_errno)
        return gt_fail(error, "%s: %s", path, strerror(read_errno));
    if (length > MAX_FILE_BYTES)
        return gt_fail(error, "%s: a suppression file may have at most %s", path,
                       gt_size_text(MAX_FILE_BYTES));
    return strlen(text) == length ||
           gt_fail(error, "%s: not UTF-8 text; if it was saved as UTF-16, save it as UTF-8", path);
}

static void keep_first(gt_rules *rules, size_t count)
{
    while (rules->count > count) {
        struct gt_rule *const rule = rules->items[--rules->count];
        free(rule->frames.items);
        free(rule);
    }
}

bool gt_rules_read(gt_rules *rules, const char *path, struct gt_error *error)
{
    const size_t count_before = rules->count;
    char *const text = gt_checked(calloc(1, MAX_FILE_BYTES + 2));
    struct parser parser = { .path = path, .rest = text, .error = error };
    bool is_valid = read_text(path, text, error);
    for (char *line; is_valid && (line = next_line(&parser));) {
        struct gt_rule *const rule = GT_NEW(struct gt_rule);
        GT_PUSH(rules, rule);
        is_valid =
            strcmp(line, "{") ? parse_leak_line(&parser, line, rule) : parse_entry(&parser, rule);
    }
    free(text);
    if (!is_valid)
        keep_first(rules, count_before);
    return is_valid;
}

void gt_rules_release(gt_rules *rules)
{
    keep_first(rules, 0);
    free(rules->items);
    *rules = (gt_rules){ 0 };
}
