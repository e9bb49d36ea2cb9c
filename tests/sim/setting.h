/* setting: reads a numeric SIM_* variable without disturbing errno. */
#ifndef SIM_SETTING_H
#define SIM_SETTING_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

static inline uint64_t setting(const char *name, uint64_t fallback)
{
    const char *const text = getenv(name);
    if (!text || !*text)
        return fallback;

    const int saved_errno = errno;
    const uint64_t value = strtoull(text, NULL, 0);
    errno = saved_errno;
    return value;
}

#endif
