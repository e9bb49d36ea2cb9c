#include "preload/stack/frame_rule.h"

#include "preload/arch/arch.h"
#include "trace/format/bytes.h"

/* The pointer encodings of .eh_frame, and the call frame instructions of the DWARF standard. */
enum { PE_UDATA4 = 0x03, PE_SDATA4 = 0x0b, PE_PCREL = 0x10, PE_DATAREL = 0x30 };
enum {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* Where a register was saved: a negative offset from the base, or one of these. */
enum { UNCHANGED = 0, UNDEFINED = 1, ELSEWHERE = 2 };
#define NO_REGISTER UINT64_MAX
#define MAX_REMEMBERED 8

struct row {
    uint64_t base_register;
    int64_t base_offset, bp, return_address;
};

struct machine {
    uintptr_t location, target;
    uint64_t code_factor;
    int64_t data_factor;
    struct row row, initial, remembered[MAX_REMEMBERED];
    int depth;
};

static uint64_t get_fixed(struct gt_span *in, size_t size_bytes)
{
    uint64_t value = 0;
    if ((size_t)(in->end - in->at) < size_bytes) {
        in->overrun = true;
        return 0;
    }
    memcpy(&value, in->at, size_bytes);
    in->at += size_bytes;
    return value;
}

static int64_t get_signed(struct gt_span *in)
{
    const uint8_t *const start = in->at;
    const uint64_t value = gt_get_varint(in);
    const size_t bits = 7 * (size_t)(in->at - start);
    return (int64_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

static void skip_block(struct gt_span *in)
{
    const uint64_t size_bytes = gt_get_varint(in);
    if (size_bytes > (size_t)(in->end - in->at))
        in->overrun = true;
    else
        in->at += size_bytes;
}

static void set_register(struct machine *m, uint64_t reg, int64_t place)
{
    if (reg == GT_ARCH_DWARF_BP)
        m->row.bp = place;
    else if (reg == GT_ARCH_DWARF_RETURN)
        m->row.return_address = place;
    else if (reg == GT_ARCH_DWARF_SP)
        m->row.base_register = NO_REGISTER;
}

static void save_register(struct machine *m, uint64_t reg, int64_t factored)
{
    const int64_t offset = factored * m->data_factor;
    set_register(m, reg, offset < 0 ? offset : ELSEWHERE);
}

static void restore_register(struct machine *m, uint64_t reg)
{
    set_register(m, reg, reg == GT_ARCH_DWARF_BP ? m->initial.bp : m->initial.return_address);
}

static bool run_register_op(struct machine *m, unsigned op, struct gt_span *in)
{
    const uint64_t reg = gt_get_varint(in);
    switch (op) {
    case CFA_OFFSET_EXTENDED:
        save_register(m, reg, (int64_t)gt_get_varint(in));
        return true;
    case CFA_OFFSET_EXTENDED_SF:
        save_register(m, reg, get_signed(in));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_register(m, reg);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_register(m, reg, op == CFA_UNDEFINED ? UNDEFINED : UNCHANGED);
        return true;
    case CFA_REGISTER:
        gt_get_varint(in);
        set_register(m, reg, ELSEWHERE);
        return true;
    case CFA_EXPRESSION:
        skip_block(in);
        set_register(m, reg, ELSEWHERE);
        return true;
    case CFA_DEF_CFA:
        m->row.base_offset = (int64_t)gt_get_varint(in);
        m->row.base_register = reg;
        return true;
    case CFA_DEF_CFA_REGISTER:
        m->row.base_register = reg;
        return true;
    default:
        return false;
    }
}

static bool run_op(struct machine *m, unsigned op, struct gt_span *in)
{
    switch (op & 0xc0 ? op & 0xc0 : op) {
    case CFA_NOP:
    case GT_ARCH_DWARF_SIGNS_RETURN: /* we strip every return address */
        return true;
    case CFA_ADVANCE_LOC:
        m->location += (op & 0x3f) * m->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        m->location += get_fixed(in, 1U << (op - CFA_ADVANCE_LOC1)) * m->code_factor;
        return true;
    case CFA_OFFSET:
        save_register(m, op & 0x3f, (int64_t)gt_get_varint(in));
        return true;
    case CFA_RESTORE:
        restore_register(m, op & 0x3f);
        return true;
    case CFA_REMEMBER_STATE:
        if (m->depth == MAX_REMEMBERED)
            return false;
        m->remembered[m->depth++] = m->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!m->depth)
            return false;
        m->row = m->remembered[--m->depth];
        return true;
    case CFA_DEF_CFA_OFFSET:
        m->row.base_offset = (int64_t)gt_get_varint(in);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        skip_block(in);
        m->row.base_register = NO_REGISTER;
        return true;
    case CFA_GNU_ARGS_SIZE:
        gt_get_varint(in);
        return true;
    default:
        return run_register_op(m, op, in);
    }
}

static bool run(struct machine *m, struct gt_span *in)
{
    while (in->at < in->end && m->location <= m->target) {
        if (!run_op(m, *in->at++, in) || in->overrun)
            return false;
    }
    return !in->overrun;
}

static struct gt_span open_entry(const uint8_t *entry)
{
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    return (struct gt_span){ .at = entry + 4,
                             .end = entry + 4 + (length == UINT32_MAX ? 0 : length) };
}

/* B and G come last and have no data. They say how Arm signs return addresses and tags the stack.
 */
static bool is_usual_augmentation(const char *letters)
{
    static const char *const starts[] = { "zR", "zPR", "zPLR" };
    for (size_t i = 0; i < GT_COUNT_OF(starts); i++) {
        const size_t length = strlen(starts[i]);
        if (!strncmp(letters, starts[i], length))
            return !letters[length + strspn(letters + length, "BG")];
    }
    return false;
}

/*
 * Runs a CIE, the instructions that a group of functions share. Only the usual encoding of
 * addresses is accepted.
 */
static bool run_common_entry(struct machine *m, const uint8_t *entry)
{
    struct gt_span in = open_entry(entry);
    get_fixed(&in, 4);
    const uint64_t version = get_fixed(&in, 1);
    const char *const letters = (const char *)in.at;
    if (in.overrun || version != 1 || !is_usual_augmentation(letters))
        return false;
    in.at += strlen(letters) + 1;
    m->code_factor = gt_get_varint(&in);
    m->data_factor = get_signed(&in);
    if (get_fixed(&in, 1) != GT_ARCH_DWARF_RETURN)
        return false;
    skip_block(&in); /* R is the last letter with data, so its byte ends this block */
    if (in.at[-1] != (PE_PCREL | PE_SDATA4) || !run(m, &in))
        return false;
    m->initial = m->row;
    return true;
}

static const uint8_t *find_entry(const uint8_t *header, uintptr_t address)
{
    const int32_t(*const table)[2] = (const void *)(header + 12);
    uint32_t low = 0, high = *(const uint32_t *)(header + 8);
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)(header + table[middle][0]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1][1] : NULL;
}

static bool is_in_frame(int64_t offset)
{
    return offset < 0 && offset % 8 == 0 && offset >= -8L * UINT16_MAX;
}

static struct gt_frame_rule simplify(const struct row *row)
{
    if (row->return_address == UNDEFINED)
        return (struct gt_frame_rule){ .kind = GT_FRAME_OUTERMOST };
    const bool is_from_sp = row->base_register == GT_ARCH_DWARF_SP;
    const bool is_unbuilt = is_from_sp && row->base_offset == GT_ARCH_ENTRY_BASE_BYTES;
    if ((!is_from_sp && row->base_register != GT_ARCH_DWARF_BP) || row->base_offset <= 0 ||
        row->base_offset % 8 || row->base_offset >> GT_FRAME_WORDS_BITS >= 8 ||
        !is_in_frame(row->return_address) || (row->bp != UNCHANGED && !is_in_frame(row->bp)))
        return (struct gt_frame_rule){ .kind = GT_FRAME_COMPLEX, .is_unbuilt = is_unbuilt };
    return (struct gt_frame_rule){
        .kind = is_from_sp ? GT_FRAME_FROM_SP : GT_FRAME_FROM_BP,
        .base_words = (uint32_t)(row->base_offset / 8),
        .return_words = (uint16_t)(-row->return_address / 8),
        .saved_bp_words = (uint16_t)(-row->bp / 8),
        .is_unbuilt = is_unbuilt,
    };
}

struct gt_frame_rule gt_frame_rule_at(const uint8_t *eh_frame_hdr, uintptr_t address)
{
    static const uint8_t usual_header[] = { 1, PE_PCREL | PE_SDATA4, PE_UDATA4,
                                            PE_DATAREL | PE_SDATA4 };
    const struct gt_frame_rule undescribed = { .kind = GT_FRAME_UNDESCRIBED };
    const struct gt_frame_rule complex = { .kind = GT_FRAME_COMPLEX };
    if (eh_frame_hdr && memcmp(eh_frame_hdr, usual_header, sizeof usual_header))
        return complex;
    const uint8_t *const entry = eh_frame_hdr ? find_entry(eh_frame_hdr, address) : NULL;
    if (!entry)
        return undescribed;

    struct machine m = { .target = address, .row.base_register = NO_REGISTER };
    struct gt_span in = open_entry(entry);
    const uint8_t *const common = entry + 4 - get_fixed(&in, 4);
    if (in.overrun || !run_common_entry(&m, common))
        return complex;
    m.location = (uintptr_t)entry + 8 + (uintptr_t)(int32_t)get_fixed(&in, 4);
    const uintptr_t low = m.location, size_bytes = get_fixed(&in, 4);
    if (address - low >= size_bytes)
        return undescribed;
    skip_block(&in);
    struct gt_frame_rule rule = run(&m, &in) ? simplify(&m.row) : complex;
    rule.low = low;
    rule.high = low + size_bytes;
    return rule;
}
