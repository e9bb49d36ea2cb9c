#include "tests/fuzz/checkpointed.h"

#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/model/checkpoint/row.h"
#include "tests/fuzz/checked_model.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/items.h"
#include "tests/fuzz/kept_items.h"

/* Each takes a compression, so few make the fuzzer fast. */
#define MAX_CHECKPOINTS 4
#define MAX_CHUNKS 8
#define RECORDS_PER_CHUNK 64

typedef GT_LIST(uint8_t) bytes;

struct build {
    struct gt_span plan;
    kept_items items;
    size_t written_items, chunk_count, checkpoint_count;
    struct gt_model *model; /* of the items written */
    uint64_t seq, event_ns;
    bytes file; /* what follows the file header */
    size_t last_chunk_at;
    bool is_forged;

    /* The checkpoint that has been taken and not yet written. Later chunks start at `next_at`. */
    kept_items records;
    struct gt_checkpoint_header header;
    size_t next_at;
};

static void append(bytes *out, const void *data, size_t size_bytes)
{
    while (out->capacity < out->count + size_bytes)
        out->items = gt_list_grow(out->items, &out->capacity, 1);
    if (size_bytes)
        memcpy(out->items + out->count, data, size_bytes);
    out->count += size_bytes;
}

static void append_chunk(bytes *out, struct gt_chunk_header *header, struct kept_item **items,
                         size_t count)
{
    struct gt_packer *const packer = begin_chunk(header->first_seq);
    for (size_t i = 0; i < count; i++)
        pack_item(packer, &items[i]->item);
    size_t size_bytes;
    const uint8_t *const chunk = gt_packer_finish(packer, &size_bytes);
    INSIST(chunk);
    const uint32_t flags = header->flags;
    memcpy(header, chunk, sizeof *header);
    header->flags |= flags;
    header->check = GT_HEADER_CHECK(header);
    append(out, header, sizeof *header);
    append(out, chunk + sizeof *header, size_bytes - sizeof *header);
}

static void write_items(struct build *build, size_t count)
{
    if (!(count = GT_MIN(count, build->items.count - build->written_items)))
        return;
    struct kept_item **const items = build->items.items + build->written_items;
    struct gt_chunk_header header = { .first_seq = build->seq };
    build->last_chunk_at = build->file.count;
    append_chunk(&build->file, &header, items, count);
    build->seq += header.slots;
    build->written_items += count;
    for (size_t i = 0; i < count; i++) {
        gt_model_apply(build->model, &items[i]->item);
        build->event_ns = items[i]->item.event ? items[i]->event.time : build->event_ns;
    }
}

static void take_checkpoint(struct build *build)
{
    if (build->records.count || !build->seq || build->checkpoint_count++ >= MAX_CHECKPOINTS)
        return;
    build->records = keep_checkpoint(build->model);
    build->next_at = build->file.count;
    build->header = (struct gt_checkpoint_header){ .magic = GT_CHECKPOINT_MAGIC,
                                                   .rest_bytes = sizeof build->header - 8,
                                                   .trace_id = TRACE_ID,
                                                   .seq = build->seq,
                                                   .time_ns = build->model->time_ns,
                                                   .event_ns = build->event_ns,
                                                   .rules = GT_RULES_VERSION };
}

/* Whatever a step has put in `body_bytes` or `lag_bytes` is added to their true values. */
static void append_checkpoint(struct build *build, bytes *out, uint64_t lag_bytes)
{
    bytes body = { 0 };
    for (size_t i = 0; i < build->records.count; i += RECORDS_PER_CHUNK)
        append_chunk(&body, &(struct gt_chunk_header){ .flags = GT_CHUNK_OF_CHECKPOINT },
                     build->records.items + i, GT_MIN(RECORDS_PER_CHUNK, build->records.count - i));
    build->header.body_bytes += body.count;
    build->header.lag_bytes += lag_bytes;
    build->header.check = GT_HEADER_CHECK(&build->header);
    append(out, &build->header, sizeof build->header);
    append(out, body.items, body.count);
    free(body.items);
    release_items(&build->records);
}

static void write_checkpoint(struct build *build)
{
    if (build->records.count)
        append_checkpoint(build, &build->file, build->file.count - build->next_at);
}

static void roll(struct build *build)
{
    if (!build->records.count)
        return;
    bytes rolled = { 0 };
    append_checkpoint(build, &rolled, 0);
    build->last_chunk_at = rolled.count;
    append(&rolled, build->file.items + build->next_at, build->file.count - build->next_at);
    free(build->file.items);
    build->file = rolled;
}

static uint64_t next(struct build *build)
{
    return generate_number(&build->plan);
}

static void forge_word(struct build *build, void *word)
{
    uint64_t value;
    memcpy(&value, word, sizeof value);
    const bool is_relative = gt_get_varint(&build->plan) % 2;
    value = (is_relative ? value : 0) + next(build);
    memcpy(word, &value, sizeof value);
}

/* Picks a record by its kind first, so that a step keeps its meaning when the items change. */
static struct kept_item **pick_record(struct build *build)
{
    const uint64_t kind = gt_get_varint(&build->plan) % GT_ROW_KINDS;
    struct kept_item **picked = build->records.items;
    uint64_t left = 1 + gt_get_varint(&build->plan) % 8;
    GT_EACH(each, &build->records) {
        const struct gt_record *const record = &(*each)->record;
        if (left && kind == (record->type == GT_REC_STATE ? record->field[GT_STATE_KIND] : 0)) {
            picked = each;
            left--;
        }
    }
    return picked;
}

struct numbers {
    uint64_t values[1024];
    size_t count;
};

/* Gives the row a 0 at its end, which changes nothing, so that it is never empty. */
static void read_numbers(struct numbers *numbers, const struct gt_record *row)
{
    const uint8_t *const text = (const uint8_t *)row->text;
    struct gt_span in = { .at = text, .end = text + row->text_bytes };
    for (numbers->count = 0; in.at < in.end && numbers->count < GT_COUNT_OF(numbers->values) - 1;)
        numbers->values[numbers->count++] = gt_get_varint(&in);
    numbers->values[numbers->count++] = 0;
}

static void replace_numbers(struct kept_item **place, const struct numbers *numbers)
{
    uint8_t text[GT_COUNT_OF(numbers->values) * GT_MAX_VARINT_BYTES], *out = text;
    for (size_t i = 0; i < numbers->count; i++)
        out = gt_put_varint(out, numbers->values[i]);
    struct gt_record row = (*place)->record;
    row.text = (const char *)text;
    row.text_bytes = (size_t)(out - text);
    free(*place);
    *place = copy_item(&(struct gt_item){ .record = &row });
}

static void forge_one_number(struct build *build)
{
    struct kept_item **const place = pick_record(build);
    struct numbers numbers;
    read_numbers(&numbers, &(*place)->record);
    forge_word(build, &numbers.values[gt_get_varint(&build->plan) % numbers.count]);
    replace_numbers(place, &numbers);
}

/* Some faults need several wrong numbers together, which single changes would seldom find. */
static void forge_many_numbers(struct build *build)
{
    const uint64_t one_in = 2U << gt_get_varint(&build->plan) % 5;
    uint64_t random = gt_get_varint(&build->plan);
    GT_EACH(place, &build->records) {
        if ((*place)->record.type != GT_REC_STATE)
            continue;
        struct numbers numbers;
        read_numbers(&numbers, &(*place)->record);
        for (size_t i = 0; i < numbers.count; i++) {
            random = gt_mix(random, i);
            const uint8_t *const source = (const uint8_t *)&random;
            if ((random >> 32) % one_in == 0)
                numbers.values[i] =
                    generate_number(&(struct gt_span){ .at = source, .end = source + 4 });
        }
        replace_numbers(place, &numbers);
    }
}

static void forge_field_of_record(struct build *build)
{
    struct gt_record *const record = &(*pick_record(build))->record;
    const uint32_t field = gt_get_varint(&build->plan) % GT_STATE_FIELDS;
    record->field_count = GT_MAX(record->field_count, field + 1);
    forge_word(build, &record->field[field]);
}

/* This also drops records, repeats them and puts them out of order. */
static void copy_one_record_over_another(struct build *build)
{
    struct kept_item *const copy = copy_item(&(*pick_record(build))->item);
    struct kept_item **const place = pick_record(build);
    free(*place);
    *place = copy;
}

static void forge_checkpoint_header(struct build *build)
{
    struct gt_checkpoint_header *const header = &build->header;
    uint64_t *const words[] = { &header->trace_id, &header->seq,        &header->time_ns,
                                &header->event_ns, &header->body_bytes, &header->lag_bytes,
                                &header->rules };
    forge_word(build, words[gt_get_varint(&build->plan) % GT_COUNT_OF(words)]);
}

static void forge_last_chunk_header(struct build *build)
{
    struct gt_chunk_header header;
    if (build->last_chunk_at + sizeof header > build->file.count)
        return;
    memcpy(&header, build->file.items + build->last_chunk_at, sizeof header);
    forge_word(build, (uint8_t *)&header + 8 + 4 * (gt_get_varint(&build->plan) % 6));
    header.check = GT_HEADER_CHECK(&header);
    memcpy(build->file.items + build->last_chunk_at, &header, sizeof header);
}

static void damage_a_byte(struct build *build)
{
    if (build->file.count)
        build->file.items[gt_get_varint(&build->plan) % build->file.count] ^= 1;
}

static void take_step(struct build *build)
{
    static void (*const forgeries[])(struct build *) = {
        forge_one_number,        forge_many_numbers,
        forge_field_of_record,   copy_one_record_over_another,
        forge_checkpoint_header, forge_last_chunk_header,
        damage_a_byte,
    };
    const uint8_t step = *build->plan.at++;
    if (step % 8 < 2) {
        write_items(build, build->chunk_count++ < MAX_CHUNKS ? gt_get_varint(&build->plan) : 0);
        take_checkpoint(build);
    } else if (step % 8 == 2) {
        write_checkpoint(build);
    } else if (step % 8 == 3) {
        roll(build);
    } else if (build->checkpoint_count) {
        take_checkpoint(build);
        if (build->records.count) {
            build->is_forged = true;
            forgeries[step / 8 % GT_COUNT_OF(forgeries)](build);
        }
    }
}

struct gt_model *write_checkpointed_trace(struct gt_span in)
{
    const size_t wanted = gt_get_varint(&in) % 128;
    const uint8_t *const plan_end = in.at + GT_MIN(wanted, (size_t)(in.end - in.at));
    struct build build = {
        .plan = { .at = in.at, .end = plan_end },
        .items = keep_generated_items((struct gt_span){ .at = plan_end, .end = in.end }),
        .model = gt_model_create(),
    };
    while (build.plan.at < build.plan.end)
        take_step(&build);
    roll(&build);
    write_items(&build, SIZE_MAX);
    write_trace(GT_FORMAT_VERSION, build.file.count ? (void *)build.file.items : "",
                build.file.count);
    free(build.file.items);
    release_items(&build.items);
    if (!build.is_forged)
        return build.model;
    gt_model_destroy(build.model);
    return NULL;
}
