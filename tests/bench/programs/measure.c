/*
 * measure FILE [VAR=value...] COMMAND...: runs the command and writes its wall time, CPU time and
 * peak memory to FILE. A process inherits its parent's peak, so the parent must be this small.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long ns_of(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(int argc, char **argv)
{
    int first = 2;
    while (first < argc && argv[first][0] != '/' && strchr(argv[first], '='))
        putenv(argv[first++]);
    if (first >= argc) {
        fprintf(stderr, "usage: measure FILE [VAR=value...] COMMAND...\n");
        return 125;
    }

    const long long start_ns = now_ns();
    const pid_t child = fork();
    if (!child) {
        execvp(argv[first], argv + first);
        perror(argv[first]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("measure");
        return 125;
    }
    const long long wall_ns = now_ns() - start_ns;

    FILE *const file = fopen(argv[1], "w");
    if (!file) {
        perror(argv[1]);
        return 125;
    }
    fprintf(file, "%lld %lld %lld\n", wall_ns, ns_of(usage.ru_utime) + ns_of(usage.ru_stime),
            usage.ru_maxrss * 1024LL);
    if (fclose(file))
        return 125;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
