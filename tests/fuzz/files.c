#include "tests/fuzz/files.h"

#include <fcntl.h>
#include <unistd.h>

#include "tests/fuzz/checked_model.h"
#include "trace/format/record.h"

static char folder[] = "/tmp/gputrace-fuzz-XXXXXX";
char trace_path[64], live_path[64];

void remove_files(void)
{
    unlink(trace_path);
    unlink(live_path);
}

static void remove_folder(void)
{
    remove_files();
    rmdir(folder);
}

void create_folder(void)
{
    INSIST(mkdtemp(folder) && !atexit(remove_folder));
    snprintf(trace_path, sizeof trace_path, "%s/t.gtrace", folder);
    snprintf(live_path, sizeof live_path, "%s/t.gtrace" GT_LIVE_SUFFIX, folder);
}

void write_at(const char *path, const void *data, size_t size_bytes, size_t offset)
{
    const int fd = open(path, O_WRONLY | O_CREAT, 0600);
    INSIST(fd >= 0 && pwrite(fd, data, size_bytes, (off_t)offset) == (ssize_t)size_bytes);
    close(fd);
}

void write_trace(uint32_t version, const void *frames, size_t size_bytes)
{
    static struct gt_file_header header = { .magic = GT_FILE_MAGIC,
                                            .rest_bytes = sizeof header - 8,
                                            .signature = GT_FILE_SIGNATURE,
                                            .trace_id = TRACE_ID };
    header.version = version;
    header.committed_bytes = sizeof header + size_bytes;
    header.check = GT_HEADER_CHECK(&header);
    write_at(trace_path, &header, sizeof header, 0);
    write_at(trace_path, frames, size_bytes, sizeof header);
}

struct gt_packer *begin_chunk(uint64_t first_seq)
{
    static struct gt_packer *packer;
    if (!packer)
        packer = gt_checked(gt_packer_create());
    gt_packer_begin(packer, first_seq);
    return packer;
}

bool pack_item(void *packer, const struct gt_item *item)
{
    const struct gt_record *const record = item->record;
    if (!record) {
        gt_packer_add_event(packer, item->event, item->event->time, item->result);
        return true;
    }
    static uint8_t bytes[GT_MAX_RECORD_BYTES];
    const size_t head_bytes =
        gt_record_encode_head(bytes, record->type, record->field, record->field_count);
    memcpy(bytes + head_bytes, record->text, record->text_bytes);
    gt_packer_add_record(packer, bytes, head_bytes + record->text_bytes);
    return true;
}
