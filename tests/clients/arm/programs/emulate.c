/*
 * Stands in for an Arm program, so that tests can run it as they would any other. The program's
 * path is appended to a copy of this file, after a NUL. It is linked statically, since LD_PRELOAD
 * names an Arm library that only the emulated loader must see. EMULATED_PRELOAD is added to that.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_OWN_ARGUMENTS 8

int main(int argc, char **argv)
{
    static char tail[PATH_MAX + 1];
    const int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    char **const command = calloc((size_t)argc + MAX_OWN_ARGUMENTS, sizeof *command),
                 **at = command;
    const char *const first = getenv("LD_PRELOAD"), *const second = getenv("EMULATED_PRELOAD");
    char *preload = NULL;
    if (!command || lseek(fd, -PATH_MAX, SEEK_END) < 0 || read(fd, tail, PATH_MAX) != PATH_MAX ||
        (first && asprintf(&preload, "LD_PRELOAD=%s%s%s", first, second ? ":" : "",
                           second ? second : "") < 0))
        _exit(126);
    unsetenv("LD_PRELOAD");
    *at++ = "qemu-aarch64";
    *at++ = "-0";
    *at++ = argv[0];
    if (preload) {
        *at++ = "-E";
        *at++ = preload;
    }
    *at++ = (char *)memrchr(tail, '\0', PATH_MAX) + 1;
    memcpy(at, argv + 1, (size_t)argc * sizeof *argv);
    execvp(command[0], command);
    perror(command[0]);
    _exit(127);
}
