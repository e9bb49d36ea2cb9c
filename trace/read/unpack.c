#include "trace/read/unpack.h"

#include <stdlib.h>
#include <zstd.h>

#include "trace/format/record.h"

#define MAX_VARINT_BYTES 10
/*
 * The loops read an item's numbers first, and check afterwards that they lay within their columns.
 * This many zeros follow the last column, which is enough for the longest record of numbers.
 */
#define PADDING_BYTES ((2 + GT_MAX_FIELDS) * MAX_VARINT_BYTES)

struct shape {
    struct gt_event event;
    uint32_t result;
};

struct gt_unpacker {
    ZSTD_DCtx *zstd;
    struct gt_span column[GT_COLUMN_COUNT];
    uint32_t shape_count, address_count;
    struct gt_record record; /* its fields past field_count are always 0 */
    uint64_t last_new_address[256];
    struct shape shapes[GT_MAX_CHUNK_SLOTS];
    uint64_t addresses[GT_ADDRESS_FIRST_KNOWN + GT_MAX_CHUNK_SLOTS]; /* by their codes */
    uint8_t raw[GT_MAX_CHUNK_BYTES + PADDING_BYTES];
};

struct gt_unpacker *gt_unpacker_create(void)
{
    struct gt_unpacker *const unpacker = malloc(sizeof *unpacker);
    if (unpacker && (unpacker->zstd = ZSTD_createDCtx())) {
        unpacker->record = (struct gt_record){ 0 };
        unpacker->addresses[GT_ADDRESS_NONE] = 0;
        return unpacker;
    }
    free(unpacker);
    return NULL;
}

void gt_unpacker_destroy(struct gt_unpacker *unpacker)
{
    if (unpacker)
        ZSTD_freeDCtx(unpacker->zstd);
    free(unpacker);
}

bool gt_chunk_header_is_valid(const struct gt_chunk_header *header)
{
    return header->magic == GT_CHUNK_MAGIC && header->check == GT_HEADER_CHECK(header) &&
           header->slots <= GT_MAX_CHUNK_SLOTS && header->packed_bytes <= GT_MAX_CHUNK_BYTES &&
           header->raw_bytes <= GT_MAX_CHUNK_BYTES && header->first_seq < 1ULL << 62;
}

static size_t length_of(const struct gt_span *span)
{
    return (size_t)(span->end - span->at);
}

static bool split_columns(struct gt_unpacker *unpacker, size_t raw_bytes)
{
    struct gt_span in = { .at = unpacker->raw, .end = unpacker->raw + raw_bytes };
    uint64_t lengths[GT_COLUMN_COUNT];
    for (int i = 0; i < GT_COLUMN_COUNT; i++)
        lengths[i] = gt_get_varint(&in);
    for (int i = 0; i < GT_COLUMN_COUNT; i++) {
        if (lengths[i] > length_of(&in))
            return false;
        unpacker->column[i] = (struct gt_span){ .at = in.at, .end = in.at + lengths[i] };
        in.at += lengths[i];
    }
    /* Equal lengths let one bounds check stand for several columns. */
    return !in.overrun && lengths[GT_COL_CODE_LOW] == lengths[GT_COL_CODE_HIGH] &&
           lengths[GT_COL_CODE_LOW] <= GT_MAX_CHUNK_SLOTS &&
           lengths[GT_COL_ADDRESS_LOW] == lengths[GT_COL_ADDRESS_HIGH] &&
           lengths[GT_COL_ADDRESS_LOW] == lengths[GT_COL_TIME_LOW];
}

/* Reads a varint with no check of bounds. One that is too long moves *at past every column. */
__attribute__((always_inline)) static inline uint64_t
get_padded_varint(const struct gt_unpacker *unpacker, const uint8_t **at)
{
    uint64_t value = *(*at)++;
    if (value < 0x80)
        return value;
    value &= 0x7f;
    for (unsigned shift = 7; shift < 64; shift += 7) {
        const uint64_t byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    *at = unpacker->column[GT_COLUMN_COUNT - 1].end + 1;
    return 0;
}

/* The same, without a branch between one byte and two, for a column in which both are common. */
static inline uint64_t get_short_varint(const struct gt_unpacker *unpacker, const uint8_t **at)
{
    const unsigned first = (*at)[0], is_long = first >> 7, second = (*at)[1] & (0 - is_long);
    if (GT_UNLIKELY(second >= 0x80))
        return get_padded_varint(unpacker, at);
    *at += 1 + is_long;
    return (first & 0x7f) | second << 7;
}

__attribute__((noinline)) static struct shape *get_new_shape(struct gt_unpacker *unpacker)
{
    struct gt_span *const in = &unpacker->column[GT_COL_SHAPES];
    struct shape *const shape = &unpacker->shapes[unpacker->shape_count++];
    struct gt_event *const event = &shape->event;
    event->bytes = 0;
    event->type = (uint8_t)gt_get_varint(in);
    event->kind = (uint8_t)gt_get_varint(in);
    event->api = (uint16_t)gt_get_varint(in);
    event->flags = (uint16_t)gt_get_varint(in);
    event->device = (int16_t)(gt_get_varint(in) - 1);
    event->tid = (uint32_t)gt_get_varint(in);
    event->context = (uint32_t)gt_get_varint(in);
    event->stream = gt_get_varint(in);
    event->parent = gt_get_varint(in);
    shape->result = (uint32_t)gt_get_varint(in);
    event->name = (uint32_t)gt_get_varint(in);
    event->stack = (uint32_t)gt_get_varint(in);
    return in->overrun ? NULL : shape;
}

static bool get_new_address(struct gt_unpacker *unpacker, struct gt_event *event)
{
    struct gt_span *const in = &unpacker->column[GT_COL_NEW_ADDRESSES];
    event->address = unpacker->last_new_address[event->type] += gt_unzigzag(gt_get_varint(in));
    unpacker->addresses[GT_ADDRESS_FIRST_KNOWN + unpacker->address_count++] = event->address;
    return !in->overrun;
}

/*
 * Decodes a record that has no text, as a kernel's has. A training trace holds one for each launch.
 * Returns false for any other, which is left to gt_record_decode.
 */
static inline bool get_record_of_numbers(struct gt_unpacker *unpacker, const uint8_t *at,
                                         const uint8_t *end)
{
    struct gt_record *const record = &unpacker->record;
    const uint64_t type = get_padded_varint(unpacker, &at), count = *at++;
    if (type > UINT32_MAX || count > GT_MAX_FIELDS)
        return false;
    for (size_t i = count; i < record->field_count; i++)
        record->field[i] = 0;
    record->type = (uint32_t)type;
    record->field_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        record->field[i] = get_padded_varint(unpacker, &at);
    record->text = (const char *)end;
    record->text_bytes = 0;
    return at == end;
}

/* Returns how many slots the record took, or 0 if it is malformed. */
static uint32_t get_record(struct gt_unpacker *unpacker)
{
    struct gt_span *const in = &unpacker->column[GT_COL_RECORDS];
    const uint64_t size_bytes = gt_get_varint(in);
    if (size_bytes > length_of(in) ||
        (!get_record_of_numbers(unpacker, in->at, in->at + size_bytes) &&
         !gt_record_decode(&unpacker->record, in->at, size_bytes)))
        return 0;
    in->at += size_bytes;
    return gt_slots_for(size_bytes);
}

static bool open_chunk(struct gt_unpacker *unpacker, const struct gt_chunk_header *header,
                       const void *frame)
{
    const size_t raw_bytes = ZSTD_decompressDCtx(unpacker->zstd, unpacker->raw, header->raw_bytes,
                                                 frame, header->packed_bytes);
    if (raw_bytes != header->raw_bytes)
        return false;
    memset(unpacker->raw + raw_bytes, 0, PADDING_BYTES);
    return split_columns(unpacker, raw_bytes);
}

enum gt_unpack_result gt_unpack_records(struct gt_unpacker *unpacker,
                                        const struct gt_chunk_header *header, const void *frame,
                                        gt_item_sink *sink, void *context)
{
    if (!open_chunk(unpacker, header, frame))
        return GT_UNPACK_MALFORMED;
    const struct gt_item item = { .seq = header->first_seq, .record = &unpacker->record };
    while (length_of(&unpacker->column[GT_COL_RECORDS])) {
        if (!get_record(unpacker))
            return GT_UNPACK_MALFORMED;
        if (!sink(context, &item))
            return GT_UNPACK_STOPPED;
    }
    return GT_UNPACK_DONE;
}

/* Where the columns of events are being read. The loop keeps this in its own variables. */
struct cursor {
    const uint8_t *address_low, *time_high, *size;
    size_t event_count; /* which is also how far apart an event's bytes are in the fixed columns */
    uint64_t time_ns;
};

_Static_assert(GT_COL_CODE_HIGH == GT_COL_CODE_LOW + 1 &&
                   GT_COL_ADDRESS_HIGH == GT_COL_ADDRESS_LOW + 1 &&
                   GT_COL_TIME_LOW == GT_COL_ADDRESS_LOW + 2,
               "columns of equal length are neighbours");

static inline bool get_event(struct gt_unpacker *unpacker, struct cursor *cursor, unsigned code,
                             struct gt_item *item)
{
    const struct gt_span *const column = unpacker->column;
    struct shape *shape = NULL;
    if (code - GT_CODE_FIRST_SHAPE < unpacker->shape_count)
        shape = &unpacker->shapes[code - GT_CODE_FIRST_SHAPE];
    else if (code != GT_CODE_NEW_SHAPE || !(shape = get_new_shape(unpacker)))
        return false;

    const uint8_t *const fixed = cursor->address_low++;
    if (GT_UNLIKELY(fixed == column[GT_COL_ADDRESS_LOW].end))
        return false;
    const unsigned address = fixed[0] | (unsigned)fixed[cursor->event_count] << 8;
    if (GT_UNLIKELY(address >= GT_ADDRESS_FIRST_KNOWN + unpacker->address_count))
        return false;
    if (address != GT_ADDRESS_NEW)
        shape->event.address = unpacker->addresses[address];
    else if (!get_new_address(unpacker, &shape->event))
        return false;

    shape->event.bytes += gt_unzigzag(get_padded_varint(unpacker, &cursor->size));
    cursor->time_ns +=
        fixed[2 * cursor->event_count] + (get_short_varint(unpacker, &cursor->time_high) << 8);
    shape->event.time = cursor->time_ns;
    item->event = &shape->event;
    item->result = shape->result;
    item->record = NULL;
    return cursor->size <= column[GT_COL_SIZES].end &&
           cursor->time_high <= column[GT_COL_TIME_HIGH].end;
}

enum gt_unpack_result gt_unpack(struct gt_unpacker *unpacker, const struct gt_chunk_header *header,
                                const void *frame, gt_item_sink *sink, void *context)
{
    if (!open_chunk(unpacker, header, frame))
        return GT_UNPACK_MALFORMED;
    unpacker->shape_count = unpacker->address_count = 0;
    memset(unpacker->last_new_address, 0, sizeof unpacker->last_new_address);

    const struct gt_span *const column = unpacker->column;
    struct cursor cursor = { .address_low = column[GT_COL_ADDRESS_LOW].at,
                             .time_high = column[GT_COL_TIME_HIGH].at,
                             .size = column[GT_COL_SIZES].at,
                             .event_count = length_of(&column[GT_COL_ADDRESS_LOW]) };
    const size_t item_count = length_of(&column[GT_COL_CODE_LOW]);
    const uint64_t end_seq = header->first_seq + header->slots;
    struct gt_item item = { .seq = header->first_seq };
    for (const uint8_t *low = column[GT_COL_CODE_LOW].at; low < column[GT_COL_CODE_LOW].end;
         low++) {
        const unsigned code = low[0] | (unsigned)low[item_count] << 8;
        uint32_t slots = 1;
        if (code == GT_CODE_RECORD) {
            item = (struct gt_item){ .seq = item.seq, .record = &unpacker->record };
            if (!(slots = get_record(unpacker)))
                return GT_UNPACK_MALFORMED;
        } else if (GT_UNLIKELY(!get_event(unpacker, &cursor, code, &item))) {
            return GT_UNPACK_MALFORMED;
        }
        if (GT_UNLIKELY(item.seq + slots > end_seq))
            return GT_UNPACK_MALFORMED;
        if (GT_UNLIKELY(!sink(context, &item)))
            return GT_UNPACK_STOPPED;
        item.seq += slots;
    }
    return item.seq == end_seq ? GT_UNPACK_DONE : GT_UNPACK_MALFORMED;
}
