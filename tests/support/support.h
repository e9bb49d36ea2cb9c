/*
 * support: runs shell commands as a user would, and reads what they print.
 *
 * Each test is a process with a folder of its own, where its commands run. There `gputrace` is on
 * the PATH, the simulated stack is on LD_LIBRARY_PATH, and these are set: $LIB (the preload), $T
 * (the test programs), $SIM and $SRC. GPUTRACE_UNDER_TEST names a folder with another build of the
 * command, such as one with sanitizers, and GPUTRACE_LIBRARY another preload. GPUTRACE_TRACED_BUILD
 * names another build of the test programs and the simulated stack. Nothing here is ever freed.
 *
 * Commands run in bash with -e and pipefail, so a script stops at the first command that fails, and
 * a pipeline fails if any part of it does. Write `command || true` where a failure is expected. Do
 * not end a pipeline with `head` or `grep -q`, which can kill the writer; use `sed -n 1p` instead.
 */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdint.h>
#include <string.h>

#define KIB 1024LL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

struct ran {
    int status; /* as a shell gives it: 128 plus the number of a fatal signal */
    char *out, *err;
};

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

struct ran sh(const char *format, ...) PRINTF_LIKE;

/* The same, but the test ends unless the status is 0. */
struct ran sh_ok(const char *format, ...) PRINTF_LIKE;

/* Runs "[VAR=value...] program [arguments]" under the library, writing t.gtrace. */
struct ran traced(const char *format, ...) PRINTF_LIKE;

/* The command's standard output, parsed. Its status is not checked, since a verdict may fail. */
json_t *sh_json(const char *format, ...) PRINTF_LIKE;

/* By a path such as "findings.0.bytes". at() gives NULL where the others end the test. */
json_t *at(json_t *root, const char *path);
int64_t int_at(json_t *root, const char *path);
const char *text_at(json_t *root, const char *path);
size_t count_at(json_t *root, const char *path);

/* CSV text as an array of objects, keyed by the header. Every value is a string. */
json_t *parse_csv(const char *text);
json_t *rows_where(json_t *rows, const char *column, const char *value);

/* One column of all rows, joined by ", ". */
const char *joined_column(json_t *rows, const char *name);

/* The number of the first line of $SRC/file that holds `mark`. */
int line_of(const char *file, const char *mark);

char *text_of(const char *format, ...) PRINTF_LIKE;
void write_file(const char *path, const char *contents);

/* Makes the test's folder the current one. The functions above call it. */
void enter_test_folder(void);

/*
 * Both end the test as skipped, and print one line that says what it needs. The first is for what
 * scripts/install-deps should have installed: with REQUIRE_ALL_TESTS=1, as in .ci/run, the test
 * fails instead. The second is for what no download can give, such as a GPU or user namespaces.
 */
void skip_for_want_of(const char *what);
void skip_on_this_machine(const char *what);

/* Skips the test if the command is the sanitized build. `why` continues "sanitizers, which". */
void skip_with_sanitizers(const char *why);

#define expect_status(command, expected) \
    do { \
        const struct ran ran_ = (command); \
        cr_expect_eq(ran_.status, expected, "status %d, not %d\n%s%s", ran_.status, expected, \
                     ran_.out, ran_.err); \
    } while (0)

#define expect_int(actual, expected) \
    do { \
        const long long actual_ = (long long)(actual), expected_ = (long long)(expected); \
        cr_expect_eq(actual_, expected_, "%s is %lld, not %lld", #actual, actual_, expected_); \
    } while (0)

#define expect_text(actual, expected) cr_expect_str_eq(actual, expected)
#define expect_contains(text, part) \
    cr_expect(strstr(text, part), "no \"%s\" in:\n%s", (const char *)(part), (const char *)(text))
#define expect_lacks(text, part) \
    cr_expect(!strstr(text, part), "\"%s\" in:\n%s", (const char *)(part), (const char *)(text))
