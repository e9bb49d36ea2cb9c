/*
 * layout: the offsets of the fields that we read in CPython's default build. They are the same on
 * x86-64 and aarch64.
 *
 * To add a version, add a row here, and add the version to needs.sh and python.h in
 * tests/clients/python/. A test there compares the row with that version's headers, and prints each
 * value that differs.
 */
#pragma once

#include <stdint.h>

#define GT_PY_FIELD(type, object, offset) (*(type const *)((object) + (offset)))

/* Offsets are in bytes. A field that a version lacks has offset 0. */
struct gt_python_layout {
    uint8_t minor;

    /* The thread state's innermost frame, which in 3.11 and 3.12 is behind one more pointer. */
    uint8_t thread_frame, thread_cframe, cframe_frame;

    uint8_t frame_previous, frame_code;
    uint8_t frame_instruction; /* an index up to 3.10, then a pointer */
    uint8_t frame_owner, frame_is_entry;

    uint8_t code_name, code_file, code_first_line, code_lines, code_first_traceable;
    uint8_t code_version; /* from 3.12: a number that no earlier code object had, or 0 */
    uint8_t code_size;    /* from 3.11, the instructions begin here */

    uint8_t ascii_size, compact_size; /* of strings' headers */

    uint16_t code_argument_count, frame_locals;

    /*
     * Where the cycle collector's state lies in the interpreter's. From 3.13 Python publishes that
     * in a table at the start of _PyRuntime, and the last two are offsets into that table.
     */
    uint16_t interpreter_gc, debug_gc, debug_gc_collecting;
};

/* The same in every version. */
enum {
    GT_PY_SIZE = 16, /* of a bytes object, and the length of a string */
    GT_PY_HASH = 24, /* of either, or -1 if nobody has asked for it */
    GT_PY_BYTES_DATA = 32,
    GT_PY_STRING_STATE = 32,
    GT_PY_STRING_KIND_SHIFT = 2,
    GT_PY_STRING_IS_COMPACT = 1 << 5,
    GT_PY_STRING_IS_ASCII = 1 << 6,
    GT_PY_TYPE = 8, /* of any object */
    GT_PY_TYPE_NAME = 24,
    GT_PY_TYPE_BASIC_SIZE = 32,
    GT_PY_THREAD_INTERPRETER = 16,
    GT_PY_GC_ENABLED = 12,
    GT_PY_GC_GENERATIONS = 24,
    GT_PY_GC_YOUNGEST = 96,         /* up to 3.12 */
    GT_PY_GC_COLLECTING = 200,      /* up to 3.12 */
    GT_PY_GC_STATISTICS_BYTES = 24, /* those of full collections come just before `collecting` */
    GT_PY_OWNED_BY_GENERATOR = 1,
    GT_PY_OWNED_BY_EVALUATOR = 3, /* from 3.12: no function's frame, but the way in from C */
};

/* Those that only a census needs. They too are the same in every version. */
enum {
    GT_PY_REFERENCES = 0, /* of any object; the low 32 bits are the count */
    GT_PY_STRING_IS_INTERNED = 3,
    GT_PY_FRAME_OBJECT_FRAME = 24, /* from 3.11 */
    GT_PY_TYPE_REPR = 88,
    GT_PY_TYPE_FLAGS = 168,
    GT_PY_TYPE_TRAVERSE = 184,
    GT_PY_TYPE_ITERATE = 216,
    GT_PY_TYPE_MEMBERS = 240,
    GT_PY_TYPE_BASE = 256,
    GT_PY_TYPE_DICT = 264,
    GT_PY_TYPE_GET = 272,
    GT_PY_TYPE_DICT_OFFSET = 288,
    GT_PY_TYPE_MRO = 344,
    GT_PY_MEMBER_OBJECT = 6,
    GT_PY_MEMBER_OBJECT_EX = 16,
    GT_PY_TAKES_ARGUMENTS = 1,
};

/* Flags of a type. */
#define GT_PY_HAS_MANAGED_DICT (1UL << 4) /* from 3.11 */
#define GT_PY_IS_ON_HEAP (1UL << 9)
#define GT_PY_HAS_GC (1UL << 14)
#define GT_PY_IS_INTEGER (1UL << 24)
#define GT_PY_IS_LIST (1UL << 25)
#define GT_PY_IS_TUPLE (1UL << 26)
#define GT_PY_IS_STRING (1UL << 28)
#define GT_PY_IS_DICT (1UL << 29)
#define GT_PY_IS_EXCEPTION (1UL << 30)
#define GT_PY_IS_TYPE (1UL << 31)

/* clang-format off */
static const struct gt_python_layout gt_python_layouts[] = {
    /*      thread       frame                   code                               strings   locals     collector */
    {  9,   24,  0, 0,   24, 32, 104,  0,  0,    112, 104, 40, 120,   0,  0, 176,   48, 72,   16, 360,   616,  0,   0 },
    { 10,   24,  0, 0,   24, 32,  96,  0,  0,    112, 104, 40, 120,   0,  0, 176,   48, 72,   16, 352,   616,  0,   0 },
    { 11,    0, 56, 8,   48, 32,  56, 69, 68,    120, 112, 72, 136, 168,  0, 184,   48, 72,   56,  72,   648,  0,   0 },
    { 12,    0, 56, 0,    8,  0,  56, 70,  0,    120, 112, 68, 136, 176, 92, 192,   40, 56,   52,  72,   112,  0,   0 },
    { 13,   72,  0, 0,    8,  0,  56, 70,  0,    120, 112, 68, 136, 184, 92, 200,   40, 56,   52,  72,     0, 80, 576 },
    { 14,   72,  0, 0,    8,  0,  56, 74,  0,    120, 112, 68, 136, 192, 92, 208,   40, 56,   52,  80,     0, 88, 656 },
};
/* clang-format on */
