#include "decoder/base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "decoder/base/session.h"

/* From libstdc++; its header is C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static const char *keep_and_free(char *text)
{
    const char *const kept = gt_keep(text, SIZE_MAX);
    free(text);
    return kept;
}

/*
 * Reads one character and returns its length, or 0 if it is ill-formed. We cannot use mbrtowc,
 * because it needs a UTF-8 locale, which a system with glibc older than 2.35 may not have.
 */
static size_t decode_utf8(const char *text, uint32_t *c)
{
    static const uint32_t least_by_length[] = { 0, 0, 0x80, 0x800, 0x10000 };
    *c = (unsigned char)*text;
    if (*c < 0x80)
        return 1;
    if (*c < 0xc0 || *c >= 0xf8)
        return 0;
    const size_t length = *c < 0xe0 ? 2 : *c < 0xf0 ? 3 : 4;
    *c &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *c = *c << 6 | (text[i] & 0x3f);
    }
    const bool is_surrogate = *c >= 0xd800 && *c < 0xe000;
    return *c < least_by_length[length] || is_surrogate ? 0 : length;
}

/*
 * Replaces invalid UTF-8, and escapes the control characters that are not in `spared_controls`. If
 * that is NULL, it escapes none.
 */
static const char *cleaned(const char *text, const char *spared_controls)
{
    char *const clean = gt_checked(malloc(4 * strlen(text) + 1)), *out = clean;
    while (*text) {
        uint32_t c;
        size_t length = decode_utf8(text, &c);
        if (!length || c > 0x10ffff || c == 0xfffe || c == 0xffff) {
            out = stpcpy(out, "\xef\xbf\xbd");
            length = GT_MAX(length, 1);
        } else if (spared_controls && (c < 0x20 || (c >= 0x7f && c < 0xa0)) &&
                   !strchr(spared_controls, (int)c)) {
            out += sprintf(out, "\\x%02x", (unsigned char)c);
        } else {
            out = mempcpy(out, text, length);
        }
        text += length;
    }
    *out = '\0';
    return keep_and_free(clean);
}

const char *gt_utf8(const char *text)
{
    return cleaned(text, NULL);
}

const char *gt_printable(const char *text)
{
    return cleaned(text, "");
}

const char *gt_csv_field(const char *text, bool always_quote)
{
    text = cleaned(text, "\t\r\n");
    const char first = text[strspn(text, " ")];
    const bool is_formula = first && strchr("=+-@\t\r\n", first);
    if (!always_quote && !is_formula && !strpbrk(text, ",\"\r\n"))
        return text;
    char *const field = gt_checked(malloc(2 * strlen(text) + 4));
    char *out = stpcpy(field, is_formula ? "\"'" : "\"");
    for (; *text; *out++ = *text++) {
        if (*text == '"')
            *out++ = '"';
    }
    memcpy(out, "\"", 2);
    return keep_and_free(field);
}

json_t *gt_json_text(const char *text)
{
    return text ? json_string(gt_utf8(text)) : json_null();
}

json_t *gt_json_texts(const gt_texts *texts)
{
    json_t *const array = json_array();
    GT_EACH(text, texts)
        json_array_append_new(array, gt_json_text(*text));
    return array;
}

json_t *gt_json_index(int64_t index)
{
    return index < 0 ? json_null() : json_integer(index);
}

void gt_json_print(FILE *out, json_t *root)
{
    json_dumpf(gt_checked(root), out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(root);
}

const char *gt_demangled(const char *symbol)
{
    /* Without the test, a C function named "f" would come back as "float". */
    char *const name = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);
    return name ? keep_and_free(name) : gt_keep(symbol, SIZE_MAX);
}

const char *gt_abridged(const char *name)
{
    const int limit = 120;
    return strlen(name) > (size_t)limit ? gt_utf8(gt_keepf("%.*s...", limit, name)) : name;
}

const char *gt_replaced(const char *text, const char *from, const char *to)
{
    struct gt_capture capture;
    FILE *const out = gt_capture_begin(&capture);
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from))
        fprintf(out, "%.*s%s", (int)(found - text), text, to);
    fputs(text, out);
    return gt_capture_end(&capture);
}

/* We cannot use fnmatch, which would read the brackets in operator[] as a set of characters. */
bool gt_wildcard_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (text && *text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return text && !pattern[strspn(pattern, "*")];
}

const char *gt_folder_of(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return gt_keep(path, slash ? (size_t)(slash - path) : 0);
}

const char *gt_short_path(const char *path)
{
    static const struct gt_session_part current_folder = { PATH_MAX, NULL };
    char *const folder = gt_session_state(&current_folder);
    if (!*folder && !getcwd(folder, PATH_MAX))
        return path;
    const size_t length = strlen(folder);
    return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : path;
}

const char *gt_size_text(uint64_t bytes)
{
    if (bytes < 1024)
        return gt_keepf("%" PRIu64 " B", bytes);
    const int unit = (63 - __builtin_clzll(bytes)) / 10;
    return gt_keepf("%.1f %ciB", (double)bytes / (double)(1ULL << 10 * unit), " KMGTPE"[unit]);
}

const char *gt_duration_text(uint64_t ns)
{
    static const struct {
        double ns;
        const char *name;
    } units[] = { { 86400e9, "days" }, { 3600e9, "h" }, { 60e9, "min" },
                  { 1e9, "s" },        { 1e6, "ms" },   { 1e3, "us" } };
    for (size_t i = 0; i < GT_COUNT_OF(units); i++) {
        if ((double)ns >= units[i].ns * (units[i].ns > 1e9 ? 2 : 1))
            return gt_keepf("%.2f %s", (double)ns / units[i].ns, units[i].name);
    }
    return gt_keepf("%" PRIu64 " ns", ns);
}

const char *gt_seconds_text(double seconds)
{
    return gt_duration_text((uint64_t)GT_MIN(seconds * 1e9, 1e19));
}

const char *gt_count_text(uint64_t count, const char *noun)
{
    const char *const end = noun + strlen(noun);
    const bool needs_es = end[-1] == 's' || (end[-1] == 'h' && strchr("cs", end[-2]));
    return gt_keepf("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : needs_es ? "es" : "s");
}

const char *gt_rate_text(double per_second, bool is_bytes)
{
    static const struct {
        double seconds;
        const char *words;
    } spans[] = { { 1, "a second" }, { 60, "a minute" }, { 3600, "an hour" } };
    size_t i = 0;
    while (i + 1 < GT_COUNT_OF(spans) && per_second * spans[i].seconds < (is_bytes ? 1 << 20 : 1))
        i++;
    const double amount = GT_MIN(per_second * spans[i].seconds, 1e18);
    return gt_keepf(
        "%s %s", is_bytes ? gt_size_text((uint64_t)amount) : gt_keepf("%.*f", amount < 10, amount),
        spans[i].words);
}

struct gt_style gt_style_for(FILE *out)
{
    const char *const no_colour = getenv("NO_COLOR"), *const terminal = getenv("TERM");
    if (!isatty(fileno(out)) || (no_colour && *no_colour) ||
        (terminal && !strcmp(terminal, "dumb")))
        return (struct gt_style){ "", "", "", "", "", "" };
    return (struct gt_style){ "\033[1m",    "\033[2m",    "\033[1;31m",
                              "\033[1;32m", "\033[1;33m", "\033[0m" };
}

void gt_print_lines(FILE *out, const char *text)
{
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        fprintf(out, "%s\n", cleaned(gt_keep(text, length), "\t"));
    }
}

FILE *gt_capture_begin(struct gt_capture *capture)
{
    return capture->stream = gt_checked(open_memstream(&capture->text, &capture->length));
}

const char *gt_capture_end(struct gt_capture *capture)
{
    fclose(capture->stream);
    return keep_and_free(capture->text);
}
