#include "trace/write/intern.h"

#include "trace/write/fork.h"
#include "trace/write/writer.h"

#define RECENT_STRINGS 8192
#define CHANGING UINT32_MAX
/* Ids are never reused, and those above this one are kept for lasting strings. */
#define LAST_TRANSIENT_ID 4000000000U

static struct gt_interned strings, apis;
static atomic_bool has_run_out;

/*
 * A cache of transient strings. It has no lock, which would cost each new name two system calls.
 * An entry's id is CHANGING while its hash changes, and other threads then leave the entry alone.
 */
static struct recent {
    _Atomic uint64_t hash;
    _Atomic uint32_t id;
} recent[RECENT_STRINGS];

uint32_t gt_intern(struct gt_interned *set, uint64_t hash, enum gt_record_type type,
                   uint64_t detail, const void *text, size_t text_bytes)
{
    uint32_t id = (uint32_t)gt_index_get(&set->ids, hash);
    if (id || !gt_writer_is_on())
        return id;
    gt_lock(&set->lock);
    if (!(id = (uint32_t)gt_index_get(&set->ids, hash))) {
        id = ++set->count;
        gt_writer_put_record(type, (uint64_t[]){ id, detail }, detail ? 2 : 1, text, text_bytes);
        gt_index_put(&set->ids, hash, id);
    }
    gt_unlock(&set->lock);
    return id;
}

uint32_t gt_intern_string(const char *text)
{
    return text ? gt_intern(&strings, gt_hash_text(text), GT_REC_STRING, 0, text, strlen(text)) : 0;
}

static uint32_t name_for_the_rest(void)
{
    if (!has_run_out && !atomic_exchange(&has_run_out, true))
        gt_writer_note(GT_NOTE_GENERAL, 0,
                       "the program gave its ranges and marks 4 billion names, so later ones are "
                       "all called \"(too many names)\"");
    return gt_intern_string("(too many names)");
}

uint32_t gt_intern_transient_string(const char *text)
{
    if (!text)
        return 0;
    const size_t length = strlen(text);
    const uint64_t hash = gt_mix(0, gt_hash_bytes(text, length));
    struct recent *const entry = &recent[hash % RECENT_STRINGS];
    /* Ids are never reused, so if the id is the same before and after, the hash belongs to it. */
    uint32_t known = entry->id;
    /* Half of a string's life is left as a margin for other threads, until our event is put. */
    if (known && known != CHANGING && entry->hash == hash && entry->id == known &&
        strings.count - known < GT_TRANSIENT_STRING_LIFE / 2)
        return known;
    if (strings.count >= LAST_TRANSIENT_ID)
        return name_for_the_rest();
    const uint32_t id = ++strings.count;
    gt_writer_put_record(GT_REC_STRING, (uint64_t[]){ id, true }, GT_STRING_FIELDS, text, length);
    if (known != CHANGING && atomic_compare_exchange_strong(&entry->id, &known, CHANGING)) {
        atomic_store_explicit(&entry->hash, hash, memory_order_release);
        atomic_store_explicit(&entry->id, id, memory_order_release);
    }
    return id;
}

uint16_t gt_intern_api(const char *name)
{
    return (uint16_t)gt_intern(&apis, gt_hash_text(name), GT_REC_API, 0, name, strlen(name));
}

static void reset_in_child(void)
{
    for (size_t i = 0; strings.count && i < RECENT_STRINGS; i++)
        atomic_store_explicit(&recent[i].id, 0, memory_order_relaxed);
    has_run_out = false;
    strings = apis = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
