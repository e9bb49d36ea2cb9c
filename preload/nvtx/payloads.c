/*
 * The ranges and marks of NVTX's payload extension, with which NCCL ends some of its ranges.
 *
 * Such a call has no name of its own. It carries blocks of data whose layout, the schema, the
 * program has registered, and one entry of a schema may be marked as the event's message.
 */
#include <errno.h>
#include <stdlib.h>

#include "preload/nvtx/nvtx.h"
#include "trace/format/index.h"
#include "trace/write/fork.h"

#include <nvtx3/nvToolsExtPayload.h>

#define MAX_MESSAGE_BYTES 512
/* The slots and structures used here are the same from this revision of the extension on. */
#define OLDEST_COMPAT_ID 0x0103
#define INDIRECT_FLAGS \
    (NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE | NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE)

struct schema {
    enum { NO_MESSAGE, MESSAGE_BY_POINTER, MESSAGE_IN_PLACE } message;
    size_t offset_bytes, max_bytes;
    char name[]; /* for an event with no message that we can read */
};

GT_DEFINE_MUTEX(lock);
static struct {
    struct gt_index schemas; /* by the hash of a domain and an id */
    uint64_t dynamic_count;
} self;

static uint64_t key_of(nvtxDomainHandle_t domain, uint64_t schema_id)
{
    return gt_mix((uintptr_t)domain, schema_id);
}

/* Only the first entry, or one that states its offset, can be found without laying out the rest. */
static void find_message(struct schema *schema, const nvtxPayloadSchemaEntry_t *entries,
                         size_t count)
{
    for (size_t i = 0; i < count && entries[i].type; i++) {
        const nvtxPayloadSchemaEntry_t *const entry = &entries[i];
        const uint64_t array = NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_TYPE(entry->flags);
        const uint64_t role = entry->flags & (NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE |
                                              NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP);
        const bool is_text = entry->type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING ||
                             entry->type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8;
        /* The handle of a registered string is our own copy of its text. */
        const bool is_handle = entry->type == NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
        if (role != NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE || (i && !entry->offset) ||
            entry->flags & INDIRECT_FLAGS)
            continue;
        schema->offset_bytes = entry->offset;
        schema->max_bytes = entry->arrayOrUnionDetail ? entry->arrayOrUnionDetail : SIZE_MAX;
        if ((is_text || is_handle) && !array && !entry->arrayOrUnionDetail)
            schema->message = MESSAGE_BY_POINTER;
        else if (is_text && !(entry->flags & NVTX_PAYLOAD_ENTRY_FLAG_POINTER) &&
                 array <= NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED)
            schema->message = MESSAGE_IN_PLACE;
        return;
    }
}

#define HAS(attributes, field) ((attributes)->fieldMask & NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_##field)

static struct schema *schema_from(const nvtxPayloadSchemaAttr_t *attributes)
{
    const char *const name = HAS(attributes, NAME) && attributes->name ? attributes->name : "";
    const size_t name_bytes = strlen(name) + 1;
    struct schema *const schema = calloc(1, sizeof *schema + name_bytes);
    if (!schema)
        return NULL;
    memcpy(schema->name, name, name_bytes);
    const bool is_union =
        HAS(attributes, TYPE) && attributes->type >= NVTX_PAYLOAD_SCHEMA_TYPE_UNION;
    /* With no count, an entry of type 0 ends the list. */
    const size_t count = HAS(attributes, NUM_ENTRIES) ? attributes->numEntries : 0;
    if (HAS(attributes, ENTRIES) && attributes->entries && !is_union)
        find_message(schema, attributes->entries, count ? count : SIZE_MAX);
    return schema;
}

static uint64_t register_schema(nvtxDomainHandle_t domain,
                                const nvtxPayloadSchemaAttr_t *attributes)
{
    if (!attributes)
        return 0;
    const int saved_errno = errno;
    uint64_t id = HAS(attributes, SCHEMA_ID) ? attributes->schemaId : 0;
    gt_lock(&lock);
    if (!id)
        id = NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START + self.dynamic_count++;
    if (!gt_index_get(&self.schemas, key_of(domain, id)))
        gt_index_put(&self.schemas, key_of(domain, id), (uintptr_t)schema_from(attributes));
    gt_unlock(&lock);
    errno = saved_errno;
    return id;
}

static const char *message_in(const nvtxPayloadData_t *data, const struct schema *schema,
                              char *buffer)
{
    if (!data->payload || schema->offset_bytes >= data->size)
        return NULL;
    const char *const field = (const char *)data->payload + schema->offset_bytes;
    size_t room = data->size - schema->offset_bytes;
    const char *text = NULL;
    if (schema->message == MESSAGE_BY_POINTER && room >= sizeof text)
        memcpy((void *)&text, field, sizeof text);
    if (schema->message != MESSAGE_IN_PLACE)
        return text;
    room = room < schema->max_bytes ? room : schema->max_bytes;
    const size_t length = strnlen(field, room < MAX_MESSAGE_BYTES ? room : MAX_MESSAGE_BYTES - 1);
    *(char *)mempcpy(buffer, field, length) = '\0';
    return buffer;
}

static const char *name_of(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data, size_t count,
                           char *buffer)
{
    const char *schema_name = NULL;
    for (size_t i = 0; data && i < count; i++) {
        const struct schema *const schema =
            (const void *)gt_index_get(&self.schemas, key_of(domain, data[i].schemaId));
        const char *const message = schema ? message_in(&data[i], schema, buffer) : NULL;
        if (message)
            return message;
        if (schema && !schema_name)
            schema_name = schema->name;
    }
    return schema_name;
}

static void mark(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data, size_t count)
{
    char buffer[MAX_MESSAGE_BYTES];
    gt_ranges_mark(domain, name_of(domain, data, count, buffer));
}

static int push(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data, size_t count)
{
    char buffer[MAX_MESSAGE_BYTES];
    return gt_ranges_push(domain, name_of(domain, data, count, buffer));
}

static int pop(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data, size_t count)
{
    (void)data, (void)count;
    return gt_ranges_pop(domain);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxPayloadData_t *data, size_t count)
{
    char buffer[MAX_MESSAGE_BYTES];
    return gt_ranges_start(domain, name_of(domain, data, count, buffer));
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id, const nvtxPayloadData_t *data,
                size_t count)
{
    (void)data, (void)count;
    gt_ranges_end(domain, id);
}

/* The conditional makes the compiler check the function's type against NVTX's header. */
#define FILL(name, function) \
    slots[NVTX3EXT_CBID_##name] = (intptr_t)(1 ? (function) : (__typeof__(name) *)0)

void gt_payloads_attach(const nvtxExtModuleInfo_t *extension)
{
    if (extension->moduleId != NVTX_EXT_PAYLOAD_MODULEID ||
        extension->compatId < OLDEST_COMPAT_ID ||
        extension->compatId >> 8 != OLDEST_COMPAT_ID >> 8 || !extension->segmentsCount ||
        extension->segments->slotCount <= NVTX3EXT_CBID_nvtxRangeEndPayload)
        return;
    intptr_t *const slots = extension->segments->functionSlots;
    FILL(nvtxPayloadSchemaRegister, register_schema);
    FILL(nvtxMarkPayload, mark);
    FILL(nvtxRangePushPayload, push);
    FILL(nvtxRangePopPayload, pop);
    FILL(nvtxRangeStartPayload, start);
    FILL(nvtxRangeEndPayload, end);
}
