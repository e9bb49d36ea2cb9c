#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

#define FORMATTED(text, format) \
    char *text; \
    va_list args; \
    va_start(args, format); \
    cr_assert_geq(vasprintf(&text, format, args), 0); \
    va_end(args)

static char *folder;

char *text_of(const char *format, ...)
{
    FORMATTED(text, format);
    return text;
}

static void remove_folder(void)
{
    (void)!system(text_of("rm -rf '%s'", folder));
}

void enter_test_folder(void)
{
    if (folder)
        return;
    folder = strdup("/tmp/gputrace-test-XXXXXX");
    cr_assert(mkdtemp(folder) && !chdir(folder));
    atexit(remove_folder);
    const char *const command_folder = getenv("GPUTRACE_UNDER_TEST");
    setenv("PATH", text_of("%s:%s", command_folder ? command_folder : BUILD_DIR, getenv("PATH")),
           1);
    const char *const other_build = getenv("GPUTRACE_TRACED_BUILD");
    const char *const build = other_build ? other_build : BUILD_DIR;
    setenv("LD_LIBRARY_PATH", text_of("%s/sim", build), 1);
    const char *const library = getenv("GPUTRACE_LIBRARY");
    setenv("LIB", library ? library : BUILD_DIR "/libgputrace.so", 1);
    setenv("T", text_of("%s/tests", build), 1);
    setenv("SIM", text_of("%s/sim", build), 1);
    setenv("SRC", SOURCE_DIR, 1);
    unsetenv("BXFI_MAP"); /* Criterion's, which would mislead a Criterion program that we start */
}

static char *read_and_close(FILE *file)
{
    cr_assert(file && !fseek(file, 0, SEEK_END));
    const size_t size_bytes = (size_t)ftell(file);
    char *const text = calloc(1, size_bytes + 1);
    rewind(file);
    cr_assert_eq(fread(text, 1, size_bytes, file), size_bytes);
    fclose(file);
    return text;
}

static struct ran run(const char *command)
{
    enter_test_folder();
    FILE *const out = tmpfile(), *const err = tmpfile();
    cr_assert(out && err);
    const pid_t child = fork();
    if (!child) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        execlp("bash", "bash", "-e", "-o", "pipefail", "-O", "inherit_errexit", "-c", command,
               NULL);
        _exit(127);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return (struct ran){ WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                         read_and_close(out), read_and_close(err) };
}

struct ran sh(const char *format, ...)
{
    FORMATTED(command, format);
    return run(command);
}

struct ran sh_ok(const char *format, ...)
{
    FORMATTED(command, format);
    const struct ran ran = run(command);
    cr_assert_eq(ran.status, 0, "status %d from: %s\n%s%s", ran.status, command, ran.out, ran.err);
    return ran;
}

struct ran traced(const char *format, ...)
{
    FORMATTED(command, format);
    return sh("GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB %s", command);
}

json_t *sh_json(const char *format, ...)
{
    FORMATTED(command, format);
    const struct ran ran = run(command);
    json_error_t error;
    json_t *const root = json_loads(ran.out, 0, &error);
    cr_assert_not_null(root, "%s: %s\n%s%s", command, error.text, ran.out, ran.err);
    return root;
}

void write_file(const char *path, const char *contents)
{
    enter_test_folder();
    FILE *const file = fopen(path, "w");
    cr_assert(file && fputs(contents, file) >= 0 && !fclose(file));
}

int line_of(const char *file, const char *mark)
{
    const char *const text = read_and_close(fopen(text_of(SOURCE_DIR "/%s", file), "r"));
    const char *const found = strstr(text, mark);
    cr_assert_not_null(found, "no \"%s\" in %s", mark, file);
    int line = 1;
    for (const char *c = text; c < found; c++)
        line += *c == '\n';
    return line;
}

/* We print the line, because Criterion names a skipped test only when it is verbose. */
void skip_on_this_machine(const char *what)
{
    fprintf(stderr, "SKIPPED %s::%s: it needs %s\n", criterion_current_test->category,
            criterion_current_test->name, what);
    cr_skip_test("it needs %s", what);
}

void skip_with_sanitizers(const char *why)
{
    if (getenv("GPUTRACE_UNDER_TEST"))
        skip_on_this_machine(text_of("a build without sanitizers, which %s", why));
}

void skip_for_want_of(const char *what)
{
    const char *const required = getenv("REQUIRE_ALL_TESTS");
    cr_assert(!required || !*required, "REQUIRE_ALL_TESTS is set, and this test lacks %s", what);
    skip_on_this_machine(what);
}
