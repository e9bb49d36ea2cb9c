/*
 * The libFuzzer target. Checksums would stop nearly every mutation of a file, so an input's first
 * byte says how deep to put the rest. A real trace is a valid input as it is. If the input
 * becomes a file, its last byte also picks a report to make of that file.
 */
#include <zstd.h>

#include "decoder/base/session.h"
#include "decoder/model/checkpoint/checkpoint.h"
#include "tests/fuzz/checked_model.h"
#include "tests/fuzz/checkpointed.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/items.h"
#include "tests/fuzz/live_files.h"
#include "tests/fuzz/reports.h"
#include "tests/fuzz/same_model.h"
#include "trace/format/names.h"
#include "trace/read/reader.h"

enum mode {
    AS_FILE = GT_FILE_MAGIC & 0xff,
    AS_COLUMNS = 'C',      /* the contents of a chunk, under valid checksums */
    AS_NAMES = 'N',        /* the names in an appendix, under valid checksums */
    AS_RING = 'L',         /* the slots of a live file of format 1 */
    AS_BUFFERS = 'B',      /* the buffers of a live file of format 2 */
    AS_PACKED_ITEMS = 'P', /* items that go through the packer and the reader */
    AS_CHECKPOINTED = 'K', /* a trace with checkpoints; see checkpointed.h */
    AS_ROUND_TRIPS = 'R',  /* items for a model that is saved and restored; see same_model.h */
    /* Any other: items that go straight to the model. */
};

static void check_names(void *context, const struct gt_named_binary *binary,
                        const struct gt_named_address *address)
{
    const struct gt_appendix *const appendix = context;
    INSIST(strlen(binary->path) + strlen(binary->build_id) < appendix->names_bytes);
    INSIST(address->count && address->count <= GT_MAX_NAMES_PER_ADDRESS);
    for (size_t i = 0; i < address->count; i++) {
        const struct gt_name *const name = &address->names[i];
        INSIST((!name->symbol || strlen(name->symbol)) && (!name->file || strlen(name->file)));
    }
}

static bool check_record(void *context, const struct gt_item *item)
{
    (void)context;
    INSIST(item->record && item->record->text_bytes <= GT_MAX_TEXT_BYTES);
    return true;
}

/* What `symbolize` reads. The reader must offer only names that are well formed. */
static void survey(struct gt_reader *reader)
{
    struct gt_appendix appendix = gt_reader_file(reader)->appendix;
    INSIST(gt_names_read(gt_appendix_names(&appendix), check_names, &appendix));
    gt_reader_read_records(reader, check_record, NULL);
}

/*
 * Reads the trace from its start, or from the last checkpoint by `seek_ns` if that is not 0. Checks
 * the result against `expected`, unless that is NULL. Returns whether the trace was found whole.
 */
static bool replay(uint64_t seek_ns, struct gt_model *expected)
{
    char error[128];
    struct gt_reader *const reader = gt_reader_open(trace_path, error, sizeof error);
    if (!reader)
        return false;
    struct checked_model checked = { .model = gt_model_create(), .may_be_forged = !expected };
    if (seek_ns)
        gt_reader_seek(reader, seek_ns, GT_RULES_VERSION);
    else
        survey(reader);
    gt_reader_read(reader, GT_READ_ALL, checked_model_apply, &checked);
    const bool is_whole = !*gt_reader_status(reader)->damage;
    gt_reader_close(reader);
    if (expected)
        insist_on_same_state(expected, checked.model);
    checked_model_finish(&checked);
    return is_whole;
}

static void write_columns(struct gt_span in)
{
    static struct gt_chunk_header header = { .magic = GT_CHUNK_MAGIC,
                                             .rest_bytes = sizeof header - 8 };
    header.slots = (uint32_t)gt_get_varint(&in);
    header.flags = (uint32_t)gt_get_varint(&in);
    header.raw_bytes = (uint32_t)(in.end - in.at);
    const size_t room = ZSTD_compressBound(header.raw_bytes);
    uint8_t *const chunk = gt_checked(malloc(sizeof header + room));
    header.packed_bytes =
        (uint32_t)ZSTD_compress(chunk + sizeof header, room, in.at, header.raw_bytes, 1);
    header.check = GT_HEADER_CHECK(&header);
    memcpy(chunk, &header, sizeof header);
    write_trace(GT_FORMAT_VERSION, chunk, sizeof header + header.packed_bytes);
    free(chunk);
}

static void write_names(struct gt_span in)
{
    struct gt_appendix appendix = { .live_bytes = gt_get_varint(&in) % 2 && in.at < in.end };
    appendix.content = (uint8_t *)in.at;
    appendix.names_bytes = (size_t)(in.end - in.at) - appendix.live_bytes;
    size_t size_bytes;
    void *const packed = gt_checked(gt_appendix_pack(&appendix, &size_bytes));
    write_trace(GT_FORMAT_VERSION, "", 0);
    write_at(trace_path, packed, size_bytes, sizeof(struct gt_file_header));
    free(packed);
}

static void write_packed_items(struct gt_span in)
{
    struct gt_packer *const packer = begin_chunk(0);
    generate_items(in, pack_item, packer);
    size_t size_bytes;
    const void *const chunk = gt_packer_finish(packer, &size_bytes);
    INSIST(chunk);
    write_trace(GT_FORMAT_VERSION, chunk, size_bytes);
}

static void check_checkpointed_trace(struct gt_span in, uint8_t choice)
{
    struct gt_model *const expected = write_checkpointed_trace(in);
    const uint64_t seeks_ns[] = { 0, 4, 4000, UINT64_MAX };
    INSIST(replay(seeks_ns[choice / 4 % GT_COUNT_OF(seeks_ns)], expected) || !expected);
    if (expected)
        gt_model_destroy(expected);
}

/* Returns whether the input has become a file. */
static bool try_input(const uint8_t *data, size_t size_bytes)
{
    const struct gt_span rest = { .at = data + 1, .end = data + size_bytes };
    switch (*data) {
    case AS_FILE:
        write_at(trace_path, data, size_bytes, 0);
        replay(UINT64_MAX, NULL);
        break;
    case AS_COLUMNS:
        write_columns(rest);
        break;
    case AS_NAMES:
        write_names(rest);
        break;
    case AS_RING:
        write_ring(rest);
        break;
    case AS_BUFFERS:
        write_buffers(rest);
        break;
    case AS_PACKED_ITEMS:
        write_packed_items(rest);
        INSIST(replay(0, NULL));
        return true;
    case AS_CHECKPOINTED:
        check_checkpointed_trace(rest, data[size_bytes - 1]);
        return true;
    case AS_ROUND_TRIPS:
        check_round_trips(rest);
        return false;
    default: {
        struct checked_model checked = { .model = gt_model_create() };
        generate_items(rest, checked_model_apply, &checked);
        checked_model_finish(&checked);
        return false;
    }
    }
    replay(0, NULL);
    return true;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    unsetenv("DEBUGINFOD_URLS"); /* no server should be asked for an invented build id */
    create_folder();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    if (!size_bytes)
        return 0;
    struct gt_session *const session = gt_checked(gt_session_create(&(struct gt_handlers){ 0 }));
    gt_session_enter(session);
    if (try_input(data, size_bytes)) {
        run_report(trace_path, data[size_bytes - 1]);
        remove_files();
    }
    gt_session_destroy(session);
    return 0;
}
