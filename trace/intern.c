#include "trace/intern.h"

#include "trace/writer.h"

static struct gt_interned strings, apis;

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

uint16_t gt_intern_api(const char *name)
{
    return (uint16_t)gt_intern(&apis, gt_hash_text(name), GT_REC_API, 0, name, strlen(name));
}

void gt_intern_reset(void)
{
    strings = apis = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
