#include "trace/write/pack.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <sys/mman.h>
#include <zstd.h>

#define SLOTS GT_MAX_CHUNK_SLOTS
#define INDEX_SIZE (2 * SLOTS)
#define MAX_SHAPE_BYTES 64
#define ZSTD_WORKSPACE_BYTES (2U << 20)

/* A shape is an event without its time, address and size. Most events repeat an earlier shape. */
struct shape {
    struct gt_event event; /* its bytes are those of the shape's latest use */
    uint32_t result;
    uint32_t place; /* in shape_index */
};

/* Pages that a chunk does not reach are never touched, and cost nothing. */
struct gt_packer {
    ZSTD_CCtx *zstd;
    struct gt_chunk_header header;
    uint64_t time_ns;
    uint8_t *begin[GT_COLUMN_COUNT], *at[GT_COLUMN_COUNT];
    uint32_t shape_count, address_count, item_count, event_count;
    uint64_t last_new_address[256];
    uint16_t shape_index[INDEX_SIZE], address_index[INDEX_SIZE];
    struct shape shapes[SLOTS];
    uint64_t addresses[SLOTS];
    uint16_t address_places[SLOTS]; /* in address_index */
    uint8_t columns[SLOTS * (5 + 3 * GT_MAX_VARINT_BYTES + MAX_SHAPE_BYTES + GT_SLOT_BYTES + 3)];
    uint8_t out[sizeof(struct gt_chunk_header) + GT_MAX_CHUNK_BYTES];
    _Alignas(64) uint8_t workspace[ZSTD_WORKSPACE_BYTES];
};

static void lay_out_columns(struct gt_packer *packer)
{
    static const uint8_t bytes_per_slot[GT_COLUMN_COUNT] = {
        1,
        1,
        1,
        1,
        1,
        [GT_COL_TIME_HIGH] = GT_MAX_VARINT_BYTES,
        [GT_COL_SIZES] = GT_MAX_VARINT_BYTES,
        [GT_COL_NEW_ADDRESSES] = GT_MAX_VARINT_BYTES,
        [GT_COL_SHAPES] = MAX_SHAPE_BYTES,
        [GT_COL_RECORDS] = GT_SLOT_BYTES + 3,
    };
    uint8_t *at = packer->columns;
    for (int i = 0; i < GT_COLUMN_COUNT; i++) {
        packer->begin[i] = at;
        at += (size_t)SLOTS * bytes_per_slot[i];
    }
}

struct gt_packer *gt_packer_create(void)
{
    struct gt_packer *const packer =
        mmap(NULL, sizeof *packer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (packer == MAP_FAILED)
        return NULL;
    madvise(packer, sizeof *packer, MADV_NOHUGEPAGE);
    lay_out_columns(packer);
    packer->zstd = ZSTD_initStaticCCtx(packer->workspace, sizeof packer->workspace);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    return packer;
}

void gt_packer_destroy(struct gt_packer *packer)
{
    munmap(packer, sizeof *packer);
}

void gt_packer_begin(struct gt_packer *packer, uint64_t first_seq)
{
    packer->header = (struct gt_chunk_header){
        .magic = GT_CHUNK_MAGIC,
        .rest_bytes = sizeof packer->header - 8,
        .first_seq = first_seq,
    };
    memcpy(packer->at, packer->begin, sizeof packer->at);
    /* Clearing only what was used leaves the rest of the indexes out of the cache. */
    for (uint32_t i = 0; i < packer->shape_count; i++)
        packer->shape_index[packer->shapes[i].place] = 0;
    for (uint32_t i = 0; i < packer->address_count; i++)
        packer->address_index[packer->address_places[i]] = 0;
    packer->time_ns = packer->shape_count = packer->address_count = 0;
    packer->item_count = packer->event_count = 0;
    memset(packer->last_new_address, 0, sizeof packer->last_new_address);
}

/* The first five columns have one byte for each item or event, so a count gives their ends. */
static inline void put_pair(struct gt_packer *packer, enum gt_column low, uint32_t index,
                            unsigned value)
{
    packer->columns[(size_t)low * SLOTS + index] = (uint8_t)value;
    packer->columns[(low + 1UL) * SLOTS + index] = (uint8_t)(value >> 8);
}

static inline void put_varint(struct gt_packer *packer, enum gt_column column, uint64_t value)
{
    packer->at[column] = gt_put_varint(packer->at[column], value);
}

#define SHAPE_START offsetof(struct gt_event, stream)
#define SHAPE_BYTES (sizeof(struct gt_event) - SHAPE_START)

__attribute__((noinline)) static void
add_shape(struct gt_packer *packer, const struct gt_event *event, uint32_t result, uint32_t place)
{
    const uint64_t fields[] = {
        event->type, event->kind,    event->api,    event->flags,  (uint16_t)(event->device + 1),
        event->tid,  event->context, event->stream, event->parent, result,
        event->name, event->stack,
    };
    for (size_t f = 0; f < GT_COUNT_OF(fields); f++)
        put_varint(packer, GT_COL_SHAPES, fields[f]);
    packer->shape_index[place] = (uint16_t)(packer->shape_count + GT_CODE_FIRST_SHAPE);
    struct shape *const shape = &packer->shapes[packer->shape_count++];
    *shape = (struct shape){ *event, result, place };
    shape->event.bytes = 0;
}

static inline uint64_t shape_word(const struct gt_event *event, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)event + SHAPE_START + index * sizeof word, sizeof word);
    return word;
}

/* The products do not depend on each other, so the processor works them out side by side. */
static inline uint32_t shape_place(const struct gt_event *event, uint32_t result)
{
    const uint64_t sum =
        (shape_word(event, 0) + result) * 0x9e3779b97f4a7c15U +
        shape_word(event, 1) * 0xd6e8feb86659fd93U + shape_word(event, 2) * 0xc2b2ae3d27d4eb4fU +
        shape_word(event, 3) * 0xff51afd7ed558ccdU + shape_word(event, 4) * 0x2545f4914f6cdd1dU;
    return (uint32_t)((sum ^ sum >> 32) * 0x9e3779b97f4a7c15U >> 48) % INDEX_SIZE;
}

static inline bool has_shape(const struct shape *shape, const struct gt_event *event,
                             uint32_t result)
{
    uint64_t difference = shape->result ^ result;
#pragma GCC unroll 5
    for (size_t i = 0; i < SHAPE_BYTES / sizeof difference; i++)
        difference |= shape_word(&shape->event, i) ^ shape_word(event, i);
    return !difference;
}

/* Returns the event's code, and sets *shape. */
static inline unsigned find_shape(struct gt_packer *packer, const struct gt_event *event,
                                  uint32_t result, struct shape **shape)
{
    uint32_t place = shape_place(event, result);
    for (unsigned code; (code = packer->shape_index[place]); place = (place + 1) % INDEX_SIZE) {
        *shape = &packer->shapes[code - GT_CODE_FIRST_SHAPE];
        if (!GT_UNLIKELY(!has_shape(*shape, event, result)))
            return code;
    }
    *shape = &packer->shapes[packer->shape_count];
    add_shape(packer, event, result, place);
    return GT_CODE_NEW_SHAPE;
}

/* Returns the code of the event's address. */
static inline unsigned find_address(struct gt_packer *packer, const struct gt_event *event)
{
    const uint64_t address = event->address;
    if (!address)
        return GT_ADDRESS_NONE;
    size_t place = gt_mix(0, address) % INDEX_SIZE;
    for (unsigned code; (code = packer->address_index[place]); place = (place + 1) % INDEX_SIZE) {
        if (packer->addresses[code - GT_ADDRESS_FIRST_KNOWN] == address)
            return code;
    }
    packer->address_index[place] = (uint16_t)(packer->address_count + GT_ADDRESS_FIRST_KNOWN);
    packer->address_places[packer->address_count] = (uint16_t)place;
    packer->addresses[packer->address_count++] = address;
    uint64_t *const last = &packer->last_new_address[event->type];
    put_varint(packer, GT_COL_NEW_ADDRESSES, gt_zigzag(address - *last));
    *last = address;
    return GT_ADDRESS_NEW;
}

void gt_packer_add_event(struct gt_packer *packer, const struct gt_event *event, uint64_t time_ns,
                         uint32_t result)
{
    struct shape *shape;
    const unsigned code = find_shape(packer, event, result, &shape);
    const unsigned address_code = find_address(packer, event);
    const uint64_t size_change = gt_zigzag(event->bytes - shape->event.bytes);
    shape->event.bytes = event->bytes;

    /* An item that was half written when a chunk was made comes after later ones. */
    const uint64_t elapsed_ns = time_ns > packer->time_ns ? time_ns - packer->time_ns : 0;
    packer->time_ns += elapsed_ns;
    packer->header.slots++;
    const uint32_t item_index = packer->item_count++, event_index = packer->event_count++;
    put_pair(packer, GT_COL_CODE_LOW, item_index, code);
    put_pair(packer, GT_COL_ADDRESS_LOW, event_index, address_code);
    packer->columns[(size_t)GT_COL_TIME_LOW * SLOTS + event_index] = (uint8_t)elapsed_ns;
    put_varint(packer, GT_COL_TIME_HIGH, elapsed_ns >> 8);
    put_varint(packer, GT_COL_SIZES, size_change);
}

void gt_packer_add_record(struct gt_packer *packer, const uint8_t *record, size_t size_bytes)
{
    put_pair(packer, GT_COL_CODE_LOW, packer->item_count++, GT_CODE_RECORD);
    put_varint(packer, GT_COL_RECORDS, size_bytes);
    memcpy(packer->at[GT_COL_RECORDS], record, size_bytes);
    packer->at[GT_COL_RECORDS] += size_bytes;
    packer->header.slots += gt_slots_for(size_bytes);
    if (record[0] == GT_REC_LATE_RESULT)
        packer->header.flags |= GT_CHUNK_READ_AHEAD;
}

static bool compress(struct gt_packer *packer, ZSTD_outBuffer *out, const uint8_t *begin,
                     const uint8_t *end, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = { .src = begin, .size = (size_t)(end - begin) };
    packer->header.raw_bytes += (uint32_t)in.size;
    const size_t left = ZSTD_compressStream2(packer->zstd, out, &in, directive);
    return !ZSTD_isError(left) && in.pos == in.size && (directive == ZSTD_e_continue || !left);
}

const void *gt_packer_finish(struct gt_packer *packer, size_t *size_bytes)
{
    uint8_t lengths[GT_COLUMN_COUNT * GT_MAX_VARINT_BYTES], *at = lengths;
    for (int i = 0; i <= GT_COL_TIME_LOW; i++)
        packer->at[i] =
            packer->begin[i] + (i < GT_COL_ADDRESS_LOW ? packer->item_count : packer->event_count);
    for (int i = 0; i < GT_COLUMN_COUNT; i++)
        at = gt_put_varint(at, (uint64_t)(packer->at[i] - packer->begin[i]));

    ZSTD_outBuffer out = { .dst = packer->out + sizeof packer->header, .size = GT_MAX_CHUNK_BYTES };
    ZSTD_CCtx_reset(packer->zstd, ZSTD_reset_session_only);
    bool ok = compress(packer, &out, lengths, at, ZSTD_e_continue);
    for (int i = 0; ok && i < GT_COLUMN_COUNT; i++) {
        /* A flush ends the zstd block, which gives each long column its own entropy tables. */
        const bool is_long = packer->at[i] - packer->begin[i] > 256;
        ok = compress(packer, &out, packer->begin[i], packer->at[i],
                      is_long ? ZSTD_e_flush : ZSTD_e_continue);
    }
    if (!ok || !compress(packer, &out, lengths, lengths, ZSTD_e_end))
        return NULL;

    packer->header.packed_bytes = (uint32_t)out.pos;
    packer->header.check = GT_HEADER_CHECK(&packer->header);
    memcpy(packer->out, &packer->header, sizeof packer->header);
    *size_bytes = sizeof packer->header + out.pos;
    return packer->out;
}
