#include "decoder/base/base.h"

#include <stdarg.h>

#include "decoder/base/table.h"
#include "decoder/base/text.h"

static char *format_text(const char *format, va_list args)
{
    char *text;
    return gt_checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

static void say(const char *format, va_list args)
{
    char *const text = format_text(format, args);
    fprintf(stderr, "gputrace: %s\n", gt_printable(text));
    free(text);
}

void gt_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

void gt_die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    exit(GT_EXIT_USAGE);
}

void *gt_checked(void *allocation)
{
    if (allocation)
        return allocation;
    fputs("gputrace: out of memory\n", stderr);
    exit(GT_EXIT_USAGE);
}

const char *gt_keep(const char *text, size_t length)
{
    static struct gt_table kept;
    length = strnlen(text, length);
    for (uint64_t key = gt_hash_bytes(text, length);; key++) {
        char **const slot = (char **)gt_table_slot(&kept, key);
        if (!*slot)
            return *slot = gt_checked(strndup(text, length));
        if (!strncmp(*slot, text, length) && !(*slot)[length])
            return *slot;
    }
}

const char *gt_keepf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *const text = format_text(format, args);
    va_end(args);
    const char *const kept = gt_keep(text, SIZE_MAX);
    free(text);
    return kept;
}

void *gt_list_grow(void *items, size_t *capacity, size_t item_bytes)
{
    *capacity = *capacity ? 2 * *capacity : 4;
    return gt_checked(reallocarray(items, *capacity, item_bytes));
}

void gt_texts_add_once(gt_texts *texts, const char *text)
{
    GT_EACH(known, texts) {
        if (*known == text)
            return;
    }
    GT_PUSH(texts, text);
}
