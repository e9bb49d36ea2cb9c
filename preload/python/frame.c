#include "preload/python/frame.h"

#include <stdlib.h>

#include "preload/arch/arch.h"
#include "preload/python/lines.h"
#include "trace/write/fork.h"
#include "trace/write/intern.h"

#define MAX_NAME_BYTES 4096 /* of a function or a file; the rest is cut off */
#define MAX_CLASS_BYTES 256
#define MODULE_CALLER "_wrapped_call_impl" /* nn.Module.__call__, from PyTorch 2.1 */
#define RECENT_CODES 4096
#define NOT_HASHED UINT64_MAX
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static struct gt_interned frames;

struct string {
    const uint8_t *data;
    size_t length, character_bytes;
};

ALWAYS_INLINE struct string read_string(const struct gt_python_layout *layout, const char *object)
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

/* Hashing line tables here is most of the cost of a Python frame. */
ALWAYS_INLINE uint64_t hash_data(const uint8_t *data, size_t size_bytes)
{
    if (size_bytes < GT_ARCH_HASH_MIN_BYTES)
        return gt_hash_bytes(data, size_bytes);
    return gt_arch_hash(data, size_bytes);
}

ALWAYS_INLINE uint64_t hash_string(const struct gt_python_layout *layout, const char *object)
{
    const uint64_t hash = GT_PY_FIELD(uint64_t, object, GT_PY_HASH);
    if (hash != NOT_HASHED)
        return hash;
    const struct string string = read_string(layout, object);
    return hash_data(string.data, string.length * string.character_bytes) + string.character_bytes;
}

ALWAYS_INLINE uint64_t hash_table(const char *object)
{
    const uint64_t hash = GT_PY_FIELD(uint64_t, object, GT_PY_HASH);
    const struct gt_span table = read_bytes(object);
    return hash != NOT_HASHED ? hash : hash_data(table.at, (size_t)(table.end - table.at));
}

/*
 * Line tables are long, so their hashes are cached. That is safe only from Python 3.12, where a
 * version number tells a code object from a later one at the same address.
 */
ALWAYS_INLINE uint64_t hash_lines(const struct gt_python_layout *layout, const char *code)
{
    /* An entry has the top 32 bits of a key, and below them 32 bits of the hash. */
    static _Atomic uint64_t recent[RECENT_CODES];
    const char *const table = GT_PY_FIELD(char *, code, layout->code_lines);
    const uint32_t version =
        layout->code_version ? GT_PY_FIELD(uint32_t, code, layout->code_version) : 0;
    if (!version)
        return hash_table(table);
    /* The key includes the address, since each interpreter counts its own versions. */
    const uint64_t key = gt_mix((uintptr_t)code, version);
    _Atomic uint64_t *const entry = &recent[key % RECENT_CODES];
    uint64_t known = atomic_load_explicit(entry, memory_order_relaxed);
    if (GT_UNLIKELY((known ^ key) >> 32)) {
        known = key >> 32 << 32 | (uint32_t)hash_table(table);
        atomic_store_explicit(entry, known, memory_order_relaxed);
    }
    return (uint32_t)known;
}

/*
 * Returns the name of the class if this frame calls an nn.Module, or else NULL. The name of the
 * `forward` that it calls would not do: that lacks the class before 3.11, and may be inherited.
 */
ALWAYS_INLINE const char *module_class_of(const struct gt_python_layout *layout,
                                          const struct gt_python_frame *frame)
{
    const char *const name = GT_PY_FIELD(char *, frame->code, layout->code_name);
    if (GT_PY_FIELD(size_t, name, GT_PY_SIZE) != strlen(MODULE_CALLER))
        return NULL;
    const uint8_t *const letters = read_string(layout, name).data;
    if (!letters || memcmp(letters, MODULE_CALLER, strlen(MODULE_CALLER)) ||
        GT_PY_FIELD(int, frame->code, layout->code_argument_count) < 1)
        return NULL;
    const char *const self = gt_python_local(layout, frame->address, 0);
    return self ? GT_PY_FIELD(char *, GT_PY_FIELD(char *, self, GT_PY_TYPE), GT_PY_TYPE_NAME)
                : NULL;
}

/* Any odd factors will do, since all the terms but the last are hashes already. */
ALWAYS_INLINE uint64_t hash_frame(const struct gt_python_layout *layout, const char *code,
                                  int32_t offset_bytes)
{
    const uint64_t first_line = GT_PY_FIELD(uint32_t, code, layout->code_first_line);
    return hash_string(layout, GT_PY_FIELD(char *, code, layout->code_name)) * 9 +
           hash_string(layout, GT_PY_FIELD(char *, code, layout->code_file)) * 5 +
           hash_lines(layout, code) +
           (first_line << 32 | (uint32_t)offset_bytes) * 0x9e3779b97f4a7c15U;
}

ALWAYS_INLINE uint64_t hash_frames(const struct gt_python_layout *layout, const char *address,
                                   unsigned limit)
{
    uint64_t hash = 0;
    while (address && limit) {
        const struct gt_python_frame frame = gt_python_frame_read(layout, address);
        if (frame.code) {
            hash += hash_frame(layout, frame.code, frame.offset_bytes);
            const char *const class = module_class_of(layout, &frame);
            if (class)
                hash += gt_hash_text(class);
            limit--;
        }
        hash = gt_mix(hash, frame.ends_evaluation);
        address = frame.previous;
    }
    return hash;
}

/* Unrolling gives each Python version its own copy of the loop, with constant offsets. */
uint64_t gt_python_frames_hash(const struct gt_python_layout *layout, const char *address,
                               unsigned limit)
{
    uint64_t hash = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < GT_COUNT_OF(gt_python_layouts); i++) {
        if (address && layout->minor == gt_python_layouts[i].minor)
            hash = hash_frames(&gt_python_layouts[i], address, limit);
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
    uint8_t *const text = malloc(2 * MAX_NAME_BYTES + MAX_CLASS_BYTES + 2);
    if (!text)
        return 0;
    const char *const code = frame->code;
    uint8_t *end =
        put_string(text, read_string(layout, GT_PY_FIELD(char *, code, layout->code_name)));
    *end++ = 0;
    end = put_string(end, read_string(layout, GT_PY_FIELD(char *, code, layout->code_file)));
    const char *const class = module_class_of(layout, frame);
    if (class) {
        *end++ = 0;
        end = mempcpy(end, class, strnlen(class, MAX_CLASS_BYTES));
    }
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

static void reset_in_child(void)
{
    frames = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
