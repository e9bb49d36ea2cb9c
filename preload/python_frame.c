#include "preload/python_frame.h"

#include <stdlib.h>

#include "preload/python_lines.h"
#include "trace/intern.h"

#define MAX_NAME_BYTES 4096 /* of a function or a file; the rest is cut off */
#define NOT_HASHED UINT64_MAX

static struct gt_interned frames;

struct string {
    const uint8_t *data;
    size_t length, character_bytes;
};

static struct string read_string(const struct gt_python_layout *layout, const char *object)
{
    const uint8_t state = GT_PY_FIELD(uint8_t, object, GT_PY_STRING_STATE);
    const char *const data = !(state & GT_PY_STRING_IS_COMPACT)
                                 ? GT_PY_FIELD(char *, object, layout->compact_size)
                             : state & GT_PY_STRING_IS_ASCII ? object + layout->ascii_size
                                                             : object + layout->compact_size;
    return (struct string){ (const uint8_t *)data,
                            data ? GT_PY_FIELD(size_t, object, GT_PY_SIZE) : 0,
                            state >> GT_PY_STRING_KIND_SHIFT & 7 };
}

static struct gt_span read_bytes(const char *object)
{
    const uint8_t *const data = (const uint8_t *)object + GT_PY_BYTES_DATA;
    return (struct gt_span){ .at = data, .end = data + GT_PY_FIELD(size_t, object, GT_PY_SIZE) };
}

static inline uint64_t hash_16_bytes(const uint8_t *data, uint64_t salt)
{
    uint64_t words[2];
    memcpy(words, data, sizeof words);
    const __uint128_t product = (__uint128_t)(words[0] ^ salt) * (words[1] ^ ~salt);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A sum, so that no step waits for the one before. */
static inline uint64_t hash_data(const uint8_t *data, size_t size_bytes)
{
    if (size_bytes < 16)
        return gt_hash_bytes(data, size_bytes);
    uint64_t salt = 0xa0761d6478bd642fU, hash = size_bytes;
    for (size_t at = 0; at < size_bytes - 16; at += 16, salt += 0x9e3779b97f4a7c15U)
        hash += hash_16_bytes(data + at, salt);
    return hash + hash_16_bytes(data + size_bytes - 16, salt);
}

static inline uint64_t hash_string(const struct gt_python_layout *layout, const char *object)
{
    const uint64_t hash = GT_PY_FIELD(uint64_t, object, GT_PY_HASH);
    if (hash != NOT_HASHED)
        return hash;
    const struct string string = read_string(layout, object);
    return hash_data(string.data, string.length * string.character_bytes) + string.character_bytes;
}

static inline uint64_t hash_lines(const char *object)
{
    const uint64_t hash = GT_PY_FIELD(uint64_t, object, GT_PY_HASH);
    const struct gt_span table = read_bytes(object);
    return hash != NOT_HASHED ? hash : hash_data(table.at, (size_t)(table.end - table.at));
}

uint64_t gt_python_frames_hash(const struct gt_python_layout *layout, const char *address,
                               unsigned limit)
{
    uint64_t hash = 0;
    while (address && limit) {
        const struct gt_python_frame frame = gt_python_frame_read(layout, address);
        const char *const code = frame.code;
        uint64_t place = 0;
        if (code) {
            place = (uint64_t)GT_PY_FIELD(uint32_t, code, layout->code_first_line) << 32 |
                    (uint32_t)frame.offset_bytes;
            place =
                gt_mix(place, hash_string(layout, GT_PY_FIELD(char *, code, layout->code_name)));
            place =
                gt_mix(place, hash_string(layout, GT_PY_FIELD(char *, code, layout->code_file)));
            place += hash_lines(GT_PY_FIELD(char *, code, layout->code_lines));
            limit--;
        }
        hash = gt_mix(hash, place + frame.ends_evaluation);
        address = frame.previous;
    }
    return hash;
}

static uint8_t *put_character(uint8_t *out, uint32_t character)
{
    /* Python holds each byte of a path that is not UTF-8 as one of these. */
    if (character >= 0xdc80 && character <= 0xdcff) {
        *out++ = (uint8_t)character;
        return out;
    }
    const bool is_text = character && (character < 0xd800 || character > 0xdfff);
    return gt_put_utf8(out, is_text ? character : 0xfffd);
}

static uint8_t *put_string(uint8_t *out, struct string string)
{
    const uint8_t *const last = out + MAX_NAME_BYTES - 4;
    for (size_t i = 0; i < string.length && out <= last; i++)
        out =
            put_character(out, string.character_bytes == 1   ? string.data[i]
                               : string.character_bytes == 2 ? ((const uint16_t *)string.data)[i]
                                                             : ((const uint32_t *)string.data)[i]);
    return out;
}

static uint32_t intern(const void *text, size_t size_bytes, int line)
{
    return gt_intern(&frames, gt_mix(hash_data(text, size_bytes), (uint64_t)line),
                     GT_REC_PYTHON_FRAME, line > 0 ? (uint64_t)line : 0, text, size_bytes);
}

uint32_t gt_python_frame_intern(const struct gt_python_layout *layout,
                                const struct gt_python_frame *frame)
{
    uint8_t *const text = malloc(2 * MAX_NAME_BYTES + 1);
    if (!text)
        return 0;
    const char *const code = frame->code;
    uint8_t *end =
        put_string(text, read_string(layout, GT_PY_FIELD(char *, code, layout->code_name)));
    *end++ = 0;
    end = put_string(end, read_string(layout, GT_PY_FIELD(char *, code, layout->code_file)));
    const int line =
        gt_python_line_at(layout->minor, read_bytes(GT_PY_FIELD(char *, code, layout->code_lines)),
                          GT_PY_FIELD(int32_t, code, layout->code_first_line), frame->offset_bytes);
    const uint32_t id = intern(text, (size_t)(end - text), line);
    free(text);
    return id;
}

uint32_t gt_python_remark_intern(const char *remark)
{
    return intern(remark, strlen(remark), 0);
}

void gt_python_frame_reset(void)
{
    frames = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
