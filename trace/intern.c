#include "trace/intern.h"

#include "trace/writer.h"

#define RECENT_STRINGS 8192

static struct gt_interned strings, apis;
static _Atomic uint64_t recent[RECENT_STRINGS]; /* the top half of a hash, above an id */

uint32_t gt_intern(struct gt_interned *set, uint64_t hash, enum gt_record_type type,
                   uint64_t detail, const void *text, size_t text_bytes)
{
    uint32_t id = gt_interned_find(set, hash);
    if (id || !gt_writer_is_on())
        return id;
    pthread_mutex_lock(&set->lock);
    if (!(id = gt_interned_find(set, hash))) {
        id = ++set->count;
        gt_writer_put_record(type, (uint64_t[]){ id, detail }, detail ? 2 : 1, text, text_bytes);
        gt_index_put(&set->ids, hash, id);
    }
    pthread_mutex_unlock(&set->lock);
    return id;
}

uint32_t gt_intern_string(const char *text)
{
    return text ? gt_intern(&strings, gt_hash_text(text), GT_REC_STRING, 0, text, strlen(text)) : 0;
}

uint32_t gt_intern_passing_string(const char *text)
{
    if (!text)
        return 0;
    const size_t length = strlen(text);
    const uint64_t hash = gt_mix(0, gt_hash_bytes(text, length));
    _Atomic uint64_t *const entry = &recent[hash % RECENT_STRINGS];
    const uint64_t known = atomic_load_explicit(entry, memory_order_acquire);
    if ((uint32_t)known && known >> 32 == hash >> 32)
        return (uint32_t)known;
    pthread_mutex_lock(&strings.lock);
    const uint32_t id = ++strings.count;
    gt_writer_put_record(GT_REC_STRING, (uint64_t[]){ id }, 1, text, length);
    pthread_mutex_unlock(&strings.lock);
    atomic_store_explicit(entry, hash >> 32 << 32 | id, memory_order_release);
    return id;
}

uint16_t gt_intern_api(const char *name)
{
    return (uint16_t)gt_intern(&apis, gt_hash_text(name), GT_REC_API, 0, name, strlen(name));
}

void gt_intern_reset(void)
{
    for (size_t i = 0; strings.count && i < RECENT_STRINGS; i++)
        atomic_store_explicit(&recent[i], 0, memory_order_relaxed);
    strings = apis = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
