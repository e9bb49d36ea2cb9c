/* NVTX's ranges and marks, in all the forms that a program can give them. */
#include <stdlib.h>

#include "preload/intercept/call.h"
#include "preload/nvtx/nesting.h"
#include "preload/nvtx/nvtx.h"
#include "trace/write/fork.h"
#include "trace/write/intern.h"

#define MAX_WIDE_BYTES 512
/* It is set in the id that the program gets, and so comes back with the range's end. */
#define START_WAS_DROPPED (1ULL << 62)

/*
 * A range that began before the trace was opened. It waits in memory, because a process that never
 * uses CUDA must write no trace.
 */
struct early_range {
    struct early_range *older;
    uint64_t id;
    uint32_t tid;
    const char *domain;
    char name[];
};

GT_DEFINE_MUTEX(lock);
static struct {
    atomic_bool has_begun;
    struct early_range *early;
    struct gt_index lasting; /* copies of domains' names and registered strings, by hash */
    _Atomic uint64_t last_id;
    _Atomic uint16_t api;
} self;

/* Returns false if it was dropped. */
static bool put_event(enum gt_priority priority, struct gt_event event, const char *domain,
                      const char *name)
{
    if (!gt_writer_is_on() || !gt_writer_takes_detail())
        return true;
    /* A name's definition is never dropped, so we must not ask for one in vain. */
    if (gt_writer_drops(priority)) {
        gt_writer_count_dropped(priority);
        return false;
    }
    if (!self.api)
        self.api = gt_intern_api("NVTX");
    event.api = self.api;
    event.device = GT_NO_DEVICE;
    event.parent = gt_intern_string(domain);
    event.name = gt_intern_transient_string(name);
    return gt_writer_put_event_as(priority, &event, 0) != GT_NO_TICKET;
}

/* The end of a range is dropped if its start was, and otherwise never, so the rest nest rightly. */
static bool put_in_pairs(enum gt_event_type type, uint64_t id, const char *domain, const char *name)
{
    const struct gt_event event = { .type = (uint8_t)type, .address = id, .tid = gt_call_tid() };
    if (type == GT_RANGE_END) {
        if (id ? id & START_WAS_DROPPED : gt_nesting_pop(domain))
            gt_writer_count_dropped(GT_PRIORITY_DETAIL);
        else
            put_event(GT_PRIORITY_VITAL, event, domain, NULL);
        return true;
    }
    const bool is_push = type == GT_RANGE_START && !id;
    const bool may_drop = !is_push || gt_nesting_can_drop(domain);
    const bool is_put =
        put_event(may_drop ? GT_PRIORITY_DETAIL : GT_PRIORITY_VITAL, event, domain, name);
    if (is_push)
        gt_nesting_push(domain, may_drop && !is_put);
    return is_put;
}

static void keep_early(enum gt_event_type type, uint64_t id, const char *domain, const char *name)
{
    const uint32_t tid = gt_call_tid();
    if (type == GT_RANGE_START) {
        const size_t size_bytes = strlen(name) + 1;
        struct early_range *const range = malloc(sizeof *range + size_bytes);
        if (!range)
            return;
        *range = (struct early_range){ self.early, id, tid, domain };
        memcpy(range->name, name, size_bytes);
        self.early = range;
    }
    for (struct early_range **link = &self.early, *range; type == GT_RANGE_END && (range = *link);
         link = &range->older) {
        if (range->id == id && (id || (range->tid == tid && range->domain == domain))) {
            *link = range->older;
            free(range);
            return;
        }
    }
}

/*
 * Returns false if the event was dropped. A domain's handle is a pointer to its name. A string's id
 * would not be valid after a fork.
 */
static bool log_range(enum gt_event_type type, uint64_t id, nvtxDomainHandle_t domain,
                      const char *name)
{
    const int saved_errno = errno;
    name = name || type == GT_RANGE_END ? name : "";
    bool is_early = !self.has_begun;
    if (is_early) {
        gt_lock(&lock);
        if ((is_early = !self.has_begun))
            keep_early(type, id, (const char *)domain, name);
        gt_unlock(&lock);
    }
    gt_call_renew_patience();
    const bool is_kept = is_early || put_in_pairs(type, id, (const char *)domain, name);
    errno = saved_errno;
    return is_kept;
}

void gt_ranges_begin(void)
{
    gt_lock(&lock);
    struct early_range *oldest_first = NULL, *range;
    while ((range = self.early)) {
        self.early = range->older;
        range->older = oldest_first;
        oldest_first = range;
    }
    while ((range = oldest_first)) {
        put_event(
            GT_PRIORITY_VITAL,
            (struct gt_event){ .type = GT_RANGE_START, .address = range->id, .tid = range->tid },
            range->domain, range->name);
        oldest_first = range->older;
        free(range);
    }
    self.has_begun = true;
    gt_unlock(&lock);
}

static void reset_in_child(void)
{
    self.has_begun = false;
    self.early = NULL;
    self.api = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);

static void *lasting_copy(const char *text)
{
    if (!text)
        return NULL;
    const int saved_errno = errno;
    const uint64_t hash = gt_hash_text(text);
    gt_lock(&lock);
    char *copy = (char *)gt_index_get(&self.lasting, hash);
    if (!copy && (copy = strdup(text)))
        gt_index_put(&self.lasting, hash, (uintptr_t)copy);
    gt_unlock(&lock);
    errno = saved_errno;
    return copy;
}

/* Converts to UTF-8. wcstombs would use the program's locale instead. */
static const char *narrowed(const wchar_t *wide, char *buffer)
{
    uint8_t *at = (uint8_t *)buffer;
    for (; wide && *wide && (char *)at + 4 < buffer + MAX_WIDE_BYTES; wide++)
        at = gt_put_utf8(at, (uint32_t)*wide);
    *at = 0;
    return buffer;
}

static const char *message_of(const nvtxEventAttributes_t *event, char *buffer)
{
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return event->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE:
        return narrowed(event->message.unicode, buffer);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return (const char *)event->message.registered;
    default:
        return NULL;
    }
}

void gt_ranges_mark(nvtxDomainHandle_t domain, const char *name)
{
    log_range(GT_MARK, 0, domain, name);
}

nvtxRangeId_t gt_ranges_start(nvtxDomainHandle_t domain, const char *name)
{
    const uint64_t id = ++self.last_id;
    return log_range(GT_RANGE_START, id, domain, name) ? id : id | START_WAS_DROPPED;
}

/* Push and pop return what NVTX returns when no tool is attached. */
int gt_ranges_push(nvtxDomainHandle_t domain, const char *name)
{
    log_range(GT_RANGE_START, 0, domain, name);
    return NVTX_NO_PUSH_POP_TRACKING;
}

int gt_ranges_pop(nvtxDomainHandle_t domain)
{
    log_range(GT_RANGE_END, 0, domain, NULL);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    return gt_ranges_pop(NULL);
}

void gt_ranges_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    if (id)
        log_range(GT_RANGE_END, id, domain, NULL);
}

static void end(nvtxRangeId_t id)
{
    gt_ranges_end(NULL, id);
}

#define DEFINE_FORMS(type, verb) \
    static type verb##_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) \
    { \
        char buffer[MAX_WIDE_BYTES]; \
        return gt_ranges_##verb(domain, message_of(event, buffer)); \
    } \
    static type verb##_event(const nvtxEventAttributes_t *event) \
    { \
        return verb##_in(NULL, event); \
    } \
    static type verb##_narrow(const char *name) \
    { \
        return gt_ranges_##verb(NULL, name); \
    } \
    static type verb##_wide(const wchar_t *name) \
    { \
        char buffer[MAX_WIDE_BYTES]; \
        return gt_ranges_##verb(NULL, narrowed(name, buffer)); \
    }
DEFINE_FORMS(void, mark)
DEFINE_FORMS(nvtxRangeId_t, start)
DEFINE_FORMS(int, push)

static nvtxDomainHandle_t create_domain(const char *name)
{
    return lasting_copy(name);
}

static nvtxDomainHandle_t create_wide_domain(const wchar_t *name)
{
    char buffer[MAX_WIDE_BYTES] = "";
    return lasting_copy(narrowed(name, buffer));
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return lasting_copy(text);
}

static nvtxStringHandle_t register_wide_string(nvtxDomainHandle_t domain, const wchar_t *text)
{
    char buffer[MAX_WIDE_BYTES] = "";
    return register_string(domain, narrowed(text, buffer));
}

/* The conditional makes the compiler check the function's type against NVTX's header. */
#define SLOT(module, name, function) \
    { \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, \
            (NvtxFunctionPointer)(1 ? (function) : (nvtx##name##_impl_fntype)0) \
    }

static const struct slot {
    NvtxCallbackModule module;
    unsigned index;
    NvtxFunctionPointer function;
} slots[] = {
    SLOT(CORE, MarkEx, mark_event),
    SLOT(CORE, MarkA, mark_narrow),
    SLOT(CORE, MarkW, mark_wide),
    SLOT(CORE, RangeStartEx, start_event),
    SLOT(CORE, RangeStartA, start_narrow),
    SLOT(CORE, RangeStartW, start_wide),
    SLOT(CORE, RangeEnd, end),
    SLOT(CORE, RangePushEx, push_event),
    SLOT(CORE, RangePushA, push_narrow),
    SLOT(CORE, RangePushW, push_wide),
    SLOT(CORE, RangePop, pop),
    SLOT(CORE2, DomainMarkEx, mark_in),
    SLOT(CORE2, DomainRangeStartEx, start_in),
    SLOT(CORE2, DomainRangeEnd, gt_ranges_end),
    SLOT(CORE2, DomainRangePushEx, push_in),
    SLOT(CORE2, DomainRangePop, gt_ranges_pop),
    SLOT(CORE2, DomainCreateA, create_domain),
    SLOT(CORE2, DomainCreateW, create_wide_domain),
    SLOT(CORE2, DomainRegisterStringA, register_string),
    SLOT(CORE2, DomainRegisterStringW, register_wide_string),
};

bool gt_ranges_attach(const NvtxExportTableCallbacks *callbacks)
{
    if (!callbacks)
        return false;
    for (const struct slot *slot = slots; slot < slots + GT_COUNT_OF(slots); slot++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(slot->module, &table, &size) && slot->index < size &&
            table[slot->index])
            *table[slot->index] = slot->function;
    }
    return true;
}
