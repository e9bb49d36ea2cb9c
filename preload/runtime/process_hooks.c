/* Hooks for dlclose, and for the libc calls that end the process without its exit handlers. */
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/intercept/call.h"
#include "preload/intercept/forward.h"
#include "preload/intercept/hook_macros.h"
#include "preload/intercept/real_dlsym.h"
#include "preload/stack/stack.h"

#define FUNCTIONS(X) \
    X(_exit) X(quick_exit) X(execve) X(execv) X(execvp) X(execvpe) X(fexecve) X(execveat) X(dlclose)

#if !__GLIBC_PREREQ(2, 34)
int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags);
#endif

#define AS_POINTER(name) static __typeof__(name) *_Atomic next_##name;
FUNCTIONS(AS_POINTER)

/*
 * The real functions are looked up at start-up, since they are called in signal handlers and vfork
 * children, where dlsym is unsafe.
 */
__attribute__((constructor)) static void resolve(void)
{
#define RESOLVE(name) next_##name = gt_dlsym(RTLD_NEXT, #name);
    FUNCTIONS(RESOLVE)
}

#define NEXT(name) (next_##name ? next_##name : (resolve(), next_##name))

GT_VISIBLE void _exit(int status)
{
    gt_session_enter_phase(GT_QUIT, status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

GT_VISIBLE void _Exit(int status)
{
    _exit(status);
}

GT_VISIBLE void quick_exit(int status)
{
    gt_session_enter_phase(GT_QUIT, status);
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

static int exec_failed(int result)
{
    const int saved_errno = errno;
    gt_session_enter_phase(GT_RUNNING, 0);
    errno = saved_errno;
    return result;
}

#define EXEC(name, ...) \
    (gt_session_enter_phase(GT_REPLACED, 0), exec_failed(NEXT(name)(__VA_ARGS__)))

GT_VISIBLE int execve(const char *path, char *const argv[], char *const envp[])
{
    return EXEC(execve, path, argv, envp);
}

GT_VISIBLE int execv(const char *path, char *const argv[])
{
    return EXEC(execv, path, argv);
}

GT_VISIBLE int execvp(const char *file, char *const argv[])
{
    return EXEC(execvp, file, argv);
}

GT_VISIBLE int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return EXEC(execvpe, file, argv, envp);
}

GT_VISIBLE int fexecve(int fd, char *const argv[], char *const envp[])
{
    return EXEC(fexecve, fd, argv, envp);
}

GT_VISIBLE int execveat(int folder, const char *path, char *const argv[], char *const envp[],
                        int flags)
{
    if (NEXT(execveat))
        return EXEC(execveat, folder, path, argv, envp, flags);
    errno = ENOSYS; /* glibc has it from 2.34 */
    return -1;
}

enum list_form { PLAIN, SEARCHING, WITH_ENVIRONMENT };

/* glibc's execl, execlp and execle do not pass through the hooks above, so they need their own. */
static int exec_list(enum list_form form, const char *path, const char *first, va_list args)
{
    va_list counting;
    va_copy(counting, args);
    size_t count = 1;
    for (const char *arg = first; arg; arg = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **const argv = alloca(count * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(args, char *);
    if (form == SEARCHING)
        return execvp(path, argv);
    return execve(path, argv, form == WITH_ENVIRONMENT ? va_arg(args, char **) : environ);
}

#define DEFINE_LIST_FORM(name, form) \
    GT_VISIBLE int name(const char *path, const char *first, ...) \
    { \
        va_list args; \
        va_start(args, first); \
        const int result = exec_list(form, path, first, args); \
        va_end(args); \
        return result; \
    }
DEFINE_LIST_FORM(execl, PLAIN)
DEFINE_LIST_FORM(execlp, SEARCHING)
DEFINE_LIST_FORM(execle, WITH_ENVIRONMENT)

GT_VISIBLE int dlclose(void *handle)
{
    gt_stack_unload_begins();
    const int result = NEXT(dlclose)(handle);
    const int saved_errno = errno;
    gt_forward_forget_callers();
    gt_stack_unload_ended();
    errno = saved_errno;
    return result;
}
