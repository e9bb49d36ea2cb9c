#include "preload/intercept/forward.h"

#include <errno.h>
#include <stdlib.h>

#include "preload/intercept/real_dlsym.h"
#include "trace/write/fork.h"
#include "trace/write/loaded.h"

#define MAX_FAMILIES 16

static const char *const runtime_versions[] = { "libcudart.so.11.0", "libcudart.so.12",
                                                "libcudart.so.13" };

GT_DEFINE_MUTEX(lock);
static struct gt_family *families_with_callers[MAX_FAMILIES];

/* A definition with no version, such as another tool's hook, serves every caller. */
static void *find(void *scope, const char *name, const char *version)
{
    void *const first = gt_dlsym(scope, name);
    for (size_t i = 0; first && version && i < GT_COUNT_OF(runtime_versions); i++) {
        if (gt_dlvsym(scope, name, runtime_versions[i]) == first)
            return gt_dlvsym(scope, name, version);
    }
    return gt_is_own_address(first) ? NULL : first;
}

/* A family's last symbol must be one that every real library has and other tools seldom hook. */
static bool has_family(void *scope, const struct gt_family *family)
{
    return scope && find(scope, family->symbols[family->count - 1], family->version);
}

static void **resolve_in(void *scope, const struct gt_family *family)
{
    void **const targets = calloc(family->count, sizeof *targets);
    for (size_t i = 0; targets && i < family->count; i++) {
        targets[i] = find(RTLD_NEXT, family->symbols[i], family->version);
        if (!targets[i])
            targets[i] = find(scope, family->symbols[i], family->version);
        if (targets[i])
            gt_open_object_at(targets[i]); /* never closed, so that the pointer cannot dangle */
    }
    return targets;
}

static bool has_any(void *scope, const struct gt_family *family)
{
    for (size_t i = 0; scope && i < family->count; i++) {
        void *const found = find(scope, family->symbols[i], family->version);
        if (found && !gt_is_own_address(found))
            return true;
    }
    return false;
}

static void **resolve_and_close(void *scope, const struct gt_family *family)
{
    void **const targets = has_any(scope, family) ? resolve_in(scope, family) : NULL;
    if (scope)
        dlclose(scope);
    return targets;
}

/* A tail call hides the true caller, so if its libraries lack the family, all others are tried. */
static void **resolve_locally(const struct gt_family *family, const void *caller)
{
    void **targets = resolve_and_close(gt_open_object_at(caller), family);
    char *path;
    for (unsigned i = 1; !targets && (path = gt_loaded_nth_path("", i)); i++) {
        void *const object = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            dlerror();
        targets = resolve_and_close(object, family);
        free(path);
    }
    return targets;
}

static void remember(struct gt_family *family, const void *caller, void **targets)
{
    gt_lock(&lock);
    size_t i = 0;
    while (families_with_callers[i] && families_with_callers[i] != family)
        i++;
    families_with_callers[i] = family;
    gt_index_put(&family->by_caller, (uintptr_t)caller, (uintptr_t)targets);
    gt_unlock(&lock);
}

void **gt_forward_resolve(struct gt_family *family, const void *caller)
{
    void **targets = (void **)gt_index_get(&family->by_caller, (uintptr_t)caller);
    if (targets)
        return targets;

    const int saved_errno = errno;
    Dl_info object = { 0 };
    dladdr(caller, &object);
    if ((targets = (void **)gt_index_get(&family->by_caller, (uintptr_t)object.dli_fbase))) {
        remember(family, caller, targets);
    } else if (has_family(RTLD_NEXT, family)) {
        targets = resolve_in(RTLD_NEXT, family);
        atomic_store(&family->global, targets);
    } else if ((targets = resolve_locally(family, caller))) {
        remember(family, object.dli_fbase, targets);
        remember(family, caller, targets);
    }
    errno = saved_errno;
    return targets;
}

void *gt_forward_local(const char *name, const void *caller)
{
    void *const scope = gt_open_object_at(caller);
    void *const address = scope ? find(scope, name, NULL) : NULL;
    if (scope)
        dlclose(scope);
    return address;
}

void gt_forward_forget_callers(void)
{
    gt_lock(&lock);
    for (size_t i = 0; families_with_callers[i]; i++)
        gt_index_forget(&families_with_callers[i]->by_caller, 0, UINT64_MAX);
    gt_unlock(&lock);
}
