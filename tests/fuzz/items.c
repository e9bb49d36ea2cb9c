#include "tests/fuzz/items.h"

#include "trace/format/record.h"

#define REMEMBERED 8

struct generator {
    struct gt_span in;
    gt_item_sink *sink;
    void *context;
    uint64_t seq, time_ns;
    struct remembered {
        struct gt_event event;
        uint32_t result;
    } recent[REMEMBERED];
    unsigned event_count;
};

static uint8_t next_byte(struct generator *g)
{
    return g->in.at < g->in.end ? *g->in.at++ : 0;
}

uint64_t generate_number(struct gt_span *in)
{
    const uint8_t byte = in->at < in->end ? *in->at++ : 0;
    if (byte < 0xa0)
        return byte % 5;
    if (byte < 0xe0)
        return 1ULL << (byte - 0xa0);
    if (byte < 0xf0)
        return UINT64_MAX - (byte - 0xe0);
    return gt_get_varint(in);
}

static uint64_t next_number(struct generator *g)
{
    return generate_number(&g->in);
}

static void emit_event(struct generator *g, struct remembered call)
{
    call.event.time = g->time_ns;
    g->sink(g->context,
            &(struct gt_item){ .seq = g->seq++, .event = &call.event, .result = call.result });
}

static void generate_event(struct generator *g, uint8_t type)
{
    struct remembered *const call = &g->recent[g->event_count++ % REMEMBERED];
    struct gt_event *const event = &call->event;
    *call = (struct remembered){ .event.type = type };
    event->kind = next_byte(g) % (GT_KIND_COUNT + 1);
    event->address = next_number(g);
    event->bytes = next_number(g);
    const uint8_t present = next_byte(g);
    event->parent = present & 1 ? next_number(g) : 0;
    event->stream = present & 2 ? next_number(g) : 0;
    event->flags = present & 4 ? (uint16_t)gt_get_varint(&g->in) : 0;
    event->device = present & 8 ? (int16_t)next_number(g) : 0;
    event->context = present & 16 ? (uint32_t)next_number(g) : 0;
    event->tid = present & 16 ? (uint32_t)next_number(g) : 0;
    event->stack = event->name = event->api = present & 32 ? (uint16_t)next_number(g) : 0;
    call->result = present & 64 ? (uint32_t)next_number(g) & GT_IN_FLIGHT : 0;
    if (present & 128 && __builtin_add_overflow(g->time_ns, next_number(g), &g->time_ns))
        g->time_ns = UINT64_MAX;
    emit_event(g, *call);
}

static void generate_record(struct generator *g, uint32_t type)
{
    struct gt_record record = { .type = type, .field_count = next_byte(g) % (GT_MAX_FIELDS + 1) };
    for (uint32_t i = 0; i < record.field_count; i++)
        record.field[i] = next_number(g);
    const size_t wanted = next_byte(g) % 16, left = (size_t)(g->in.end - g->in.at);
    record.text = (const char *)g->in.at;
    record.text_bytes = wanted < left ? wanted : left;
    g->in.at += record.text_bytes;

    uint8_t head[GT_MAX_RECORD_HEAD_BYTES];
    g->sink(g->context, &(struct gt_item){ .seq = g->seq, .record = &record });
    g->seq += gt_slots_for(gt_record_encode_head(head, type, record.field, record.field_count) +
                           record.text_bytes);
}

/* Loops are what grows the model's tables and histories, and no input is long enough to spell one.
 */
static void repeat_recent(struct generator *g)
{
    const uint8_t shape = next_byte(g);
    const unsigned length = 1 + shape % REMEMBERED, rounds = 1U << (shape / REMEMBERED % 11);
    const uint64_t stride = next_number(g);
    for (unsigned i = 0; i < length * rounds && g->seq < MAX_FUZZED_ITEMS; i++) {
        struct remembered *const call =
            &g->recent[(g->event_count - length + i % length) % REMEMBERED];
        call->event.address += stride;
        g->time_ns += g->time_ns < UINT64_MAX - 1000 ? 1000 : 0;
        emit_event(g, *call);
    }
}

void generate_items(struct gt_span in, gt_item_sink *sink, void *context)
{
    struct generator g = { .in = in, .sink = sink, .context = context };
    while (g.in.at < g.in.end && g.seq < MAX_FUZZED_ITEMS) {
        const uint8_t byte = next_byte(&g), optional = byte & GT_FIRST_OPTIONAL_TYPE;
        if ((byte & 0x7f) == 0x7f)
            repeat_recent(&g);
        else if ((byte & 0x70) == 0x70)
            generate_record(&g, optional + byte % 16);
        else
            generate_event(&g, (byte & 0x70) == 0x60 ? optional + byte % 16 : byte % 16);
    }
}
