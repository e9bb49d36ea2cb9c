/*
 * reroll WHOLE ROLLED KEEP_BYTES CHUNK_ITEMS: writes a recorded trace again, as the recorder would
 * have with GPUTRACE_KEEP. No two runs of a program are alike, so this is how a rolled trace is
 * compared with the whole one. The size may be tiny, and with 1 the trace rolls at every chunk.
 */
#include <err.h>
#include <fcntl.h>

#include "decoder/base/session.h"
#include "preload/checkpoint/keeper.h"
#include "preload/intercept/call.h"
#include "trace/format/record.h"
#include "trace/format/system.h"
#include "trace/read/frames.h"
#include "trace/write/pack.h"

static struct gt_output output;
static struct gt_keeper keeper;
static struct gt_packer *packer;
static uint64_t chunk_items, packed_items;

void gt_call_put_blind_spot(const char *what, bool may_hide_releases)
{
    (void)may_hide_releases;
    errx(1, "the rolled trace would have a blind spot: %s", what);
}

static void end_chunk(void)
{
    if (!packed_items)
        return;
    packed_items = 0;
    size_t size_bytes = 0;
    const void *const chunk = gt_packer_finish(packer, &size_bytes);
    if (gt_output_append(&output, chunk, size_bytes) || !gt_keeper_catch_up(&keeper))
        errx(1, "cannot write %s", output.path);
}

static bool add_item(void *unused, const struct gt_item *item)
{
    (void)unused;
    if (!packed_items++)
        gt_packer_begin(packer, item->seq);
    const struct gt_record *const record = item->record;
    if (record) {
        static uint8_t bytes[GT_MAX_RECORD_BYTES];
        const size_t head_bytes =
            gt_record_encode_head(bytes, record->type, record->field, record->field_count);
        memcpy(bytes + head_bytes, record->text, record->text_bytes);
        gt_packer_add_record(packer, bytes, head_bytes + record->text_bytes);
    } else {
        gt_packer_add_event(packer, item->event, item->event->time, item->result);
    }
    if (packed_items == chunk_items)
        end_chunk();
    return true;
}

static void copy_chunks(int fd, const struct gt_file_header *file)
{
    static uint8_t frame[GT_MAX_CHUNK_BYTES];
    const struct gt_frames frames = { fd, file->trace_id, file->committed_bytes };
    struct gt_unpacker *const unpacker = gt_checked(gt_unpacker_create());
    for (uint64_t at = sizeof *file; at < frames.end;) {
        const struct gt_checkpoint_place checkpoint = gt_frames_checkpoint_at(&frames, at);
        if (checkpoint.offset) {
            at = gt_checkpoint_end(&checkpoint);
            continue;
        }
        struct gt_chunk_header header;
        if (!gt_read_at(fd, &header, sizeof header, at) || !gt_chunk_header_is_valid(&header) ||
            !gt_read_at(fd, frame, header.packed_bytes, at + sizeof header) ||
            gt_unpack(unpacker, &header, frame, add_item, NULL) != GT_UNPACK_DONE)
            errx(1, "the trace is damaged");
        end_chunk();
        at += sizeof header + header.packed_bytes;
    }
    gt_unpacker_destroy(unpacker);
}

static void copy_appendix(int fd, uint64_t offset)
{
    char bytes[4096];
    uint64_t end = output.file_bytes;
    for (ssize_t count; (count = pread(fd, bytes, sizeof bytes, (off_t)offset)) > 0;
         offset += (size_t)count, end += (size_t)count) {
        if (gt_write_at(output.fd, bytes, (size_t)count, end))
            errx(1, "cannot write %s", output.path);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: reroll WHOLE ROLLED KEEP_BYTES CHUNK_ITEMS");
    struct gt_file_header file;
    const int fd = open(argv[1], O_RDONLY);
    if (!gt_read_at(fd, &file, sizeof file, 0) || gt_output_create(&output, argv[2], file.run_id))
        errx(1, "cannot read %s, or cannot create %s", argv[1], argv[2]);
    output.header.trace_id = file.trace_id;
    gt_session_enter(gt_checked(gt_session_create(&(struct gt_handlers){ 0 })));
    gt_keeper_init(&keeper, &output, strtoull(argv[3], NULL, 10));
    chunk_items = strtoull(argv[4], NULL, 10);
    packer = gt_checked(gt_packer_create());
    copy_chunks(fd, &file);
    copy_appendix(fd, file.committed_bytes);
    gt_keeper_release(&keeper);
    return 0;
}
