#include "preload/holders/census.h"

#include "trace/write/writer.h"

/* A record of this size fits in one of the writer's buffers. */
#define RECORD_BYTES 3900

void gt_census_begin(enum gt_occasion occasion)
{
    gt_writer_put_record(GT_REC_CENSUS, (uint64_t[]){ occasion, gt_clock_now_ns() },
                         GT_CENSUS_FIELDS, NULL, 0);
}

static uint8_t *put_text(uint8_t *out, const char *text, size_t max_bytes)
{
    out = mempcpy(out, text, strnlen(text, max_bytes));
    *out = 0;
    return out + 1;
}

static void put_retainer(const char *path, const char *form, enum gt_kind kind, uint64_t reach,
                         const uint64_t *addresses, size_t count)
{
    uint8_t text[RECORD_BYTES];
    uint8_t *const list =
        put_text(put_text(text, path, GT_MAX_PATH_BYTES), form, GT_MAX_FORM_BYTES);
    for (size_t i = 0; i < count;) {
        uint8_t *end = list;
        for (uint64_t previous = 0; i < count && end + GT_MAX_VARINT_BYTES <= text + sizeof text;
             previous = addresses[i++])
            end = gt_put_varint(end, gt_zigzag(addresses[i] - previous));
        gt_writer_put_record(GT_REC_RETAINER, (uint64_t[]){ kind, reach }, GT_RETAINER_FIELDS, text,
                             (size_t)(end - text));
    }
}

void gt_census_put(const char *path, const char *form, enum gt_kind kind, const uint64_t *addresses,
                   size_t count)
{
    put_retainer(path, form, kind, 0, addresses, count);
}

void gt_census_put_reach(const char *root, enum gt_reach reach, enum gt_kind kind,
                         const uint64_t *addresses, size_t count)
{
    put_retainer(root, "", kind, reach, addresses, count);
}

void gt_census_end(bool is_partial)
{
    gt_writer_put_record(GT_REC_CENSUS_END, (uint64_t[]){ is_partial }, GT_CENSUS_END_FIELDS, NULL,
                         0);
}
