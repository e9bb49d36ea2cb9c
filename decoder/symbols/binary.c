#include "decoder/symbols/binary.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <sys/stat.h>

#include "decoder/base/text.h"
#include "decoder/symbols/source.h"

struct gt_binary {
    const char *path, *name, *problem;
    Dwfl *session;
    Dwfl_Module *module;
    struct gt_source *source;
    struct gt_table frames;
};

static bool is_same_build(const struct gt_module *module, Dwfl_Module *loaded,
                          const struct stat *file)
{
    if (!*module->build_id)
        return module->file_bytes == (uint64_t)file->st_size &&
               module->mtime_ns ==
                   (uint64_t)file->st_mtim.tv_sec * 1000000000U + (uint64_t)file->st_mtim.tv_nsec;
    const unsigned char *bits;
    GElf_Addr unused;
    const int length = dwfl_module_build_id(loaded, &bits, &unused);
    if (length <= 0 || strlen(module->build_id) != 2 * (size_t)length)
        return false;
    for (int i = 0; i < length; i++) {
        char hex[3];
        sprintf(hex, "%02x", bits[i]);
        if (memcmp(hex, module->build_id + 2 * (size_t)i, 2))
            return false;
    }
    return true;
}

/* Returns why it could not be loaded, or NULL. */
static const char *load(struct gt_binary *binary, const struct gt_module *module)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo,
                                              .section_address = dwfl_offline_section_address };
    /* libdw would otherwise ask the network about every library, NVIDIA's too. */
    unsetenv("DEBUGINFOD_URLS");
    struct stat file;
    if (stat(module->path, &file))
        return gt_keepf("cannot be read (%s)", strerror(errno));
    if (!S_ISREG(file.st_mode))
        return "is not a regular file";

    binary->session = gt_checked(dwfl_begin(&callbacks));
    /* With a bias of 0, the file's own addresses are the offsets in the trace. */
    Dwfl_Module *const loaded =
        dwfl_report_elf(binary->session, binary->name, module->path, -1, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!loaded)
        return gt_keepf("cannot be read (%s)", dwfl_errmsg(-1));
    if (!is_same_build(module, loaded, &file))
        return *module->build_id ? "was rebuilt since the run (it has another build id)"
                                 : "was rebuilt or touched since the run (it has no build id)";
    binary->module = loaded;
    /* No report shows lines in libc, and unpacking its debug information takes a tenth of a second.
     */
    if (!gt_module_is_system(binary->name))
        binary->source = gt_source_open(loaded);
    return NULL;
}

struct gt_binary *gt_binary_of(const struct gt_module *module)
{
    static struct gt_table binaries;
    const uint64_t key = gt_mix(gt_mix(gt_hash_text(module->path), gt_hash_text(module->build_id)),
                                module->mtime_ns);
    struct gt_binary *const binary = gt_table_ensure(&binaries, key, sizeof *binary);
    if (!binary->path) {
        binary->path = gt_keep(module->path, SIZE_MAX);
        binary->name = gt_keep(basename(module->path), SIZE_MAX);
        const char *const why = load(binary, module);
        if (why)
            binary->problem =
                gt_keepf("%s %s, so its frames are shown as offsets", binary->path, why);
    }
    return binary;
}

/* The nearest symbol below an address is another function's, where that one's was stripped. */
static const char *symbol_at(Dwfl_Module *module, uint64_t address)
{
    GElf_Off within;
    GElf_Sym symbol;
    const char *const name =
        dwfl_module_addrinfo(module, address, &within, &symbol, NULL, NULL, NULL);
    /* What follows the name is a version, or the compiler's mark of a specialised copy. */
    return name && within < symbol.st_size ? gt_keep(name, strcspn(name, "@.")) : NULL;
}

const gt_frames *gt_binary_frames(struct gt_binary *binary, uint64_t offset)
{
    gt_frames *const frames = gt_table_ensure(&binary->frames, offset, sizeof *frames);
    if (frames->count)
        return frames;

    const uint64_t call = offset - 1; /* the return address may be on the next line */
    if (binary->source)
        gt_source_frames(binary->source, call, frames);
    if (!frames->count)
        GT_PUSH(frames, (struct gt_frame){ 0 });

    /* Debug information has only the bare name of a C++ function that is local to its file. */
    struct gt_frame *const outermost = &frames->items[frames->count - 1];
    if (binary->module && (!outermost->symbol || strncmp(outermost->symbol, "_Z", 2))) {
        const char *const symbol = symbol_at(binary->module, call);
        if (symbol && (!outermost->symbol || !strncmp(symbol, "_Z", 2)))
            outermost->symbol = symbol;
    }
    GT_EACH(frame, frames) {
        frame->function = frame->symbol ? gt_demangled(frame->symbol) : NULL;
        frame->module = binary->name;
        frame->module_path = binary->path;
        frame->offset = offset;
        frame->is_inlined = frame != outermost;
        gt_frame_classify(frame);
    }
    return frames;
}

const char *gt_binary_problem(const struct gt_binary *binary)
{
    return binary->problem;
}
