#include "decoder/output/export/pickle.h"

/* These have the names that Python's pickletools gives them. */
enum opcode {
    APPEND = 'a',
    BINGET = 'h',
    BININT1 = 'K',
    BINUNICODE = 'X',
    EMPTY_DICT = '}',
    EMPTY_LIST = ']',
    LONG_BINGET = 'j',
    MARK = '(',
    SETITEMS = 'u',
    STOP = '.',
    PROTO = 0x80,
    TUPLE2 = 0x86,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
    MEMOIZE = 0x94,
};
#define PROTOCOL 4

static void put_little_endian(const struct gt_pickle *pickle, uint64_t number, unsigned size_bytes)
{
    for (; size_bytes--; number >>= 8)
        putc_unlocked((int)(number & 0xff), pickle->out);
}

static void put(const struct gt_pickle *pickle, enum opcode opcode)
{
    put_little_endian(pickle, opcode, 1);
}

static void put_with(const struct gt_pickle *pickle, enum opcode opcode, uint64_t argument,
                     unsigned size_bytes)
{
    put(pickle, opcode);
    put_little_endian(pickle, argument, size_bytes);
}

struct gt_pickle gt_pickle_begin(FILE *out)
{
    const struct gt_pickle pickle = { .out = out };
    put_with(&pickle, PROTO, PROTOCOL, 1);
    return pickle;
}

void gt_pickle_end(struct gt_pickle *pickle)
{
    put(pickle, STOP);
    gt_table_clear(&pickle->memo, NULL);
}

void gt_pickle_number(struct gt_pickle *pickle, uint64_t number)
{
    if (number <= UINT8_MAX) {
        put_with(pickle, BININT1, number, 1);
        return;
    }
    /* The number is read as signed, so its top bit must be 0. */
    const unsigned size_bytes = (64 - (unsigned)__builtin_clzll(number)) / 8 + 1;
    put_with(pickle, LONG1, size_bytes, 1);
    put_little_endian(pickle, number, size_bytes);
}

void gt_pickle_bool(struct gt_pickle *pickle, bool value)
{
    put(pickle, value ? NEWTRUE : NEWFALSE);
}

void gt_pickle_text(struct gt_pickle *pickle, const char *text)
{
    if (gt_pickle_recall(pickle, (uintptr_t)text))
        return;
    put_with(pickle, BINUNICODE, strlen(text), 4);
    fputs(text, pickle->out);
    gt_pickle_remember(pickle, (uintptr_t)text);
}

void gt_pickle_pair(struct gt_pickle *pickle)
{
    put(pickle, TUPLE2);
}

void gt_pickle_list(struct gt_pickle *pickle)
{
    put(pickle, EMPTY_LIST);
}

void gt_pickle_append(struct gt_pickle *pickle)
{
    put(pickle, APPEND);
}

void gt_pickle_dict_begin(struct gt_pickle *pickle)
{
    put(pickle, EMPTY_DICT);
    put(pickle, MARK);
}

void gt_pickle_dict_end(struct gt_pickle *pickle)
{
    put(pickle, SETITEMS);
}

bool gt_pickle_recall(struct gt_pickle *pickle, uint64_t key)
{
    const uintptr_t found = (uintptr_t)gt_table_get(&pickle->memo, key);
    if (found > UINT8_MAX)
        put_with(pickle, LONG_BINGET, found - 1, 4);
    else if (found)
        put_with(pickle, BINGET, found - 1, 1);
    return found;
}

void gt_pickle_remember(struct gt_pickle *pickle, uint64_t key)
{
    put(pickle, MEMOIZE);
    void **const slot = gt_table_slot(&pickle->memo, key);
    *slot = (void *)(uintptr_t)pickle->memo.used;
}
