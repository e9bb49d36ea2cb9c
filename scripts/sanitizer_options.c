/*
 * Linked into the sanitized command, so that its reports go to files, where one cannot be missed by
 * a test that ignores the exit status. ASAN_OPTIONS would reach the programs under test as well.
 */
#define OPTIONS "log_path='" SANITIZER_REPORTS "/report':exitcode=86"

const char *__asan_default_options(void)
{
    return OPTIONS;
}

const char *__ubsan_default_options(void)
{
    return OPTIONS ":print_stacktrace=1";
}
