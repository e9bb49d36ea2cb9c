#include "decoder/symbols/python.h"

#define STANDARD_LIBRARY \
    "<frozen *>", "*/lib/python[23]*/*", "*/lib64/python[23]*/*", "*/python3*.zip/*"

struct gt_frame gt_python_frame(const struct gt_catalog *catalog, uint64_t id)
{
    const struct gt_raw_python_frame *const raw = gt_table_get(&catalog->python_frames, id);
    const char *const name = raw ? raw->function : gt_keepf("<lost Python frame>");
    return (struct gt_frame){ .function = name,
                              .symbol = name,
                              .file = raw ? raw->file : NULL,
                              .class_name = raw ? raw->class_name : NULL,
                              .line = raw ? raw->line : 0,
                              .is_python = true };
}

/*
 * The Python package's own frames tell a user nothing. Neither do those of ctypes, through which it
 * reports a block of CuPy's pool, nor those that lead up to a cell that it runs for %%gputrace.
 */
bool gt_python_add_frame(gt_frames *frames, struct gt_frame frame)
{
    if (GT_MATCHES(frame.file, "*/gputrace/_magic.py"))
        return false;
    if (!GT_MATCHES(frame.file, "*/gputrace/_[!_]*.py", "*/gputrace/pytest_plugin.py"))
        GT_PUSH(frames, frame);
    else if (!strcmp(frame.function, "_record_block"))
        frames->count = 0;
    return true;
}

static bool is_installed_source(const struct gt_frame *frame)
{
    /* The last two are code that PyTorch generates. */
    return frame->is_in_package ||
           GT_MATCHES(frame->file, STANDARD_LIBRARY, "*/torchinductor_*/*", "<eval_with_key>*");
}

/* Lists "PREFIX/lib/" for each path in the stack that lies in PREFIX/lib/python3.N. */
static gt_texts find_library_folders(const gt_frames *frames)
{
    gt_texts folders = { 0 };
    GT_EACH(frame, frames) {
        const char *const path = frame->is_python ? frame->file : frame->module_path;
        const char *const within = path ? strstr(path, "/lib/python3") : NULL;
        if (within)
            gt_texts_add_once(&folders, gt_keep(path, (size_t)(within - path) + strlen("/lib/")));
    }
    return folders;
}

static bool is_package_code(const struct gt_frame *frame)
{
    return frame->is_in_package || GT_MATCHES(frame->module_path, STANDARD_LIBRARY) ||
           GT_MATCHES(frame->module, "libtorch.so*", "libtorch_*", "libc10.so*", "libc10_*") ||
           GT_MATCHES(frame->file, "*/include/python3*", "*/include/pybind11/*");
}

/*
 * Whether it is generated code, or a library that conda or a Linux distribution installs outside
 * the folder of the package that uses it.
 */
static bool serves_a_package(const struct gt_frame *frame, const gt_texts *library_folders)
{
    if (!frame->module_path)
        return true;
    GT_EACH(folder, library_folders) {
        if (!strncmp(frame->module_path, *folder, strlen(*folder)))
            return true;
    }
    return GT_MATCHES(frame->module_path, "/usr/lib/*", "/usr/lib64/*", "/lib/*", "/lib64/*",
                      "*/cuda/bindings/*");
}

/* In a program that has the interpreter linked in, only names tell its frames from the user's. */
static void disown_linked_interpreter(gt_frames *frames)
{
    const char *host = NULL;
    GT_EACH(frame, frames) {
        if (!frame->is_python && !frame->is_inlined &&
            GT_MATCHES(frame->symbol, "_PyEval_*", "PyEval_EvalCode", "_PyFunction_Vectorcall",
                       "_PyObject_MakeTpCall"))
            host = frame->module_path;
    }
    GT_EACH(frame, frames) {
        if (host && frame->module_path == host && frame->owner == GT_OWNER_USER &&
            (!frame->file || GT_MATCHES(frame->file, "*Objects/*.[ch]", "*Python/*.[ch]",
                                        "*Modules/*.[ch]", "*Include/*.h")))
            frame->owner = GT_OWNER_INSTALLED;
    }
}

/* The outermost frame is not the user's if it is the script that pip wrote for a command. */
static void disown_launcher(gt_frames *frames)
{
    struct gt_frame *outermost = NULL, *callee = NULL;
    GT_EACH(frame, frames) {
        if (frame->is_python) {
            callee = outermost;
            outermost = frame;
        }
    }
    if (!callee || !outermost->file || outermost->owner != GT_OWNER_USER)
        return;
    const bool is_command = GT_MATCHES(outermost->file, "*/bin/*") &&
                            !GT_MATCHES(outermost->file, "*/bin/*/*", "*.py") &&
                            callee->is_in_package && !callee->is_in_framework;
    if (is_command)
        outermost->owner = GT_OWNER_INSTALLED;
}

/* multiprocessing and execnet, which pytest-xdist uses, start a worker with `python -c`. */
static void disown_start_of_worker(gt_frames *frames)
{
    struct gt_frame *const end = frames->items + frames->count, *callee = NULL;
    GT_EACH(frame, frames) {
        if (frame->is_python && !GT_MATCHES(frame->file, "<string>"))
            callee = frame;
    }
    if (!callee || !GT_MATCHES(callee->file, "*/multiprocessing/*", "*/execnet/*"))
        return;
    for (struct gt_frame *frame = callee + 1; frame < end; frame++) {
        if (frame->is_python && frame->owner == GT_OWNER_USER)
            frame->owner = GT_OWNER_INSTALLED;
    }
}

void gt_python_disown(gt_frames *frames)
{
    const gt_texts folders = find_library_folders(frames);
    bool is_python_stack = folders.count;
    GT_EACH(frame, frames)
        is_python_stack |= frame->is_python;
    GT_EACH(frame, frames) {
        if (frame->owner != GT_OWNER_USER)
            continue;
        if (frame->is_python
                ? is_installed_source(frame)
                : is_package_code(frame) || (is_python_stack && serves_a_package(frame, &folders)))
            frame->owner = GT_OWNER_INSTALLED;
    }
    free(folders.items);
    disown_linked_interpreter(frames);
    disown_launcher(frames);
    disown_start_of_worker(frames);
}

/* How much an installed frame says about why memory was wanted. */
enum interest { NONE, ALLOCATOR, NATIVE, BACKWARD_STEP, PYTHON, FRAMEWORK, APPLICATION };

static enum interest interest_of(const struct gt_frame *frame)
{
    if (frame->owner != GT_OWNER_INSTALLED)
        return NONE;
    if (frame->is_python)
        return !frame->is_in_package ? PYTHON : frame->is_in_framework ? FRAMEWORK : APPLICATION;
    if (GT_MATCHES(frame->function, "torch::autograd::generated::*Backward*::apply(*",
                   "torch::autograd::InputMetadata::*reduce*(*",
                   "torch::autograd::validate_outputs(*",
                   "torch::autograd::AccumulateGrad::apply(*",
                   "torch::autograd::Engine::evaluate_function(*"))
        return BACKWARD_STEP;
    return !frame->function || GT_MATCHES(frame->module, "libc10*") ||
                   GT_MATCHES(frame->function, "c10::*", "std::*", "at::*empty*", "at::*resize*")
               ? ALLOCATOR
               : NATIVE;
}

void gt_python_adopt(gt_frames *frames, size_t *user)
{
    enum interest best = NONE;
    for (size_t i = 0; i < frames->count; i++) {
        const enum interest interest = interest_of(&frames->items[i]);
        if (interest > best) {
            best = interest;
            *user = i;
        }
    }
    for (size_t i = *user; best && i < frames->count; i++) {
        if (interest_of(&frames->items[i]) >= (best == BACKWARD_STEP ? NATIVE : best)) {
            frames->items[i].owner = GT_OWNER_USER;
            frames->items[i].is_adopted = true;
        }
    }
    /* Drop the parameters, since every step of a backward pass has the same long list. */
    struct gt_frame *const lead = &frames->items[*user];
    if (best == BACKWARD_STEP)
        lead->function = gt_keep(lead->function, strcspn(lead->function, "("));
}

const char *gt_python_termination_hint(const struct gt_catalog *catalog)
{
    const struct gt_raw_python_frame *frame;
    for (size_t cursor = 0; (frame = gt_table_next(&catalog->python_frames, &cursor));) {
        if (GT_MATCHES(frame->file, "*/multiprocessing/process.py") &&
            !strcmp(frame->function, "_bootstrap"))
            return gt_keepf("multiprocessing kills its workers in terminate() and at the end of "
                            "'with Pool()'; close() and join() let them end in order");
    }
    return NULL;
}
