/*
 * The places from which the search starts: modules' globals and running functions' variables. The
 * user's own are searched to the end first, so that a path starts with a name that the user knows.
 */
#include "preload/holders/python/walk.h"
#include "preload/python/frame.h"
#include "preload/python/interpreter.h"

/* A wrong answer only changes which of two true paths is given. */
static bool is_users_file(const char *path)
{
    return *path && !strstr(path, "-packages/") && !strstr(path, "/python3.") &&
           strncmp(path, "<frozen", strlen("<frozen"));
}

static bool is_module(gt_object *object)
{
    return gt_py.PyType_IsSubtype(gt_py_type(object), gt_py.PyModule_Type);
}

static void add_globals(struct gt_walk *walk, gt_object *name, gt_object *dict)
{
    gt_walk_add(walk,
                (struct gt_node){
                    .object = dict, .key = name, .parent = GT_NO_NODE, .edge = GT_EDGE_GLOBALS });
}

enum which_modules { RESERVE_ALL, ADD_USERS, ADD_ALL };

/* Every function refers to its globals, so without a reservation a path could go that way. */
static void visit_modules(struct gt_walk *walk, enum which_modules which)
{
    gt_object *const modules = gt_py.PyImport_GetModuleDict(), *name, *module;
    for (ssize_t position = 0; gt_py.PyDict_Next(modules, &position, &name, &module);) {
        gt_object *const globals = is_module(module) ? gt_py.PyModule_GetDict(module) : NULL;
        if (!globals)
            continue;
        if (which == RESERVE_ALL)
            gt_walk_reserve(walk, globals);
        else if (which == ADD_ALL || !strcmp(gt_py_text(name), "__main__") ||
                 is_users_file(gt_py_text(gt_py_item(globals, "__file__"))))
            add_globals(walk, name, globals);
    }
}

static bool contains(gt_object *names, const gt_object *name)
{
    for (ssize_t i = 0; i < gt_py_length(names); i++) {
        if (gt_py.PyTuple_GetItem(names, i) == name)
            return true;
    }
    return false;
}

/* The names are interned, and the code object keeps them alive. */
gt_object *gt_local_name(gt_object *code, size_t index)
{
    gt_object *const lists[] = { gt_py_attribute(code, "co_varnames"),
                                 gt_py_attribute(code, "co_cellvars"),
                                 gt_py_attribute(code, "co_freevars") };
    gt_object *found = NULL;
    for (size_t list = 0; list < GT_COUNT_OF(lists); list++) {
        for (ssize_t i = 0; !found && i < gt_py_length(lists[list]); i++) {
            gt_object *const name = gt_py.PyTuple_GetItem(lists[list], i);
            /* From 3.11, an argument that is also a cell has one place and not two. */
            const bool shares_place =
                list == 1 && gt_python_layout()->minor >= 11 && contains(lists[0], name);
            if (!shares_place && !index--)
                found = name;
        }
    }
    for (size_t list = 0; list < GT_COUNT_OF(lists); list++)
        gt_py.Py_DecRef(lists[list]);
    return found;
}

/* Python's own ways to a frame's variables copy them to a dictionary, which the frame then keeps.
 */
static void add_locals(struct gt_walk *walk, const struct gt_python_frame *frame)
{
    gt_object *const code = (gt_object *)frame->code;
    for (uint16_t i = 0; i < UINT16_MAX && gt_local_name(code, i); i++)
        gt_walk_add(walk, (struct gt_node){ .object = (gt_object *)gt_python_local(
                                                gt_python_layout(), frame->address, i),
                                            .key = code,
                                            .parent = GT_NO_NODE,
                                            .index = i,
                                            .edge = GT_EDGE_LOCAL });
}

static const char *file_of(const struct gt_python_frame *frame)
{
    return gt_py_text(GT_PY_FIELD(gt_object *, frame->code, gt_python_layout()->code_file));
}

static void add_users_locals(struct gt_walk *walk, const struct gt_python_frame *frame)
{
    if (is_users_file(file_of(frame)))
        add_locals(walk, frame);
}

static void notice_backward(struct gt_walk *walk, const struct gt_python_frame *frame)
{
    walk->is_in_backward |= !!strstr(file_of(frame), "torch/autograd/__init__.py");
}

static void visit_frames(struct gt_walk *walk,
                         void (*visit)(struct gt_walk *walk, const struct gt_python_frame *frame))
{
    const struct gt_python_layout *const layout = gt_python_layout();
    for (char *thread = gt_py.PyInterpreterState_ThreadHead(gt_py.PyInterpreterState_Get()); thread;
         thread = gt_py.PyThreadState_Next(thread)) {
        const char *address =
            GT_PY_FIELD(char *, thread, layout->thread_frame + layout->thread_cframe);
        if (address && layout->thread_cframe)
            address = GT_PY_FIELD(char *, address, layout->cframe_frame);
        while (address) {
            const struct gt_python_frame frame = gt_python_frame_read(layout, address);
            if (frame.code)
                visit(walk, &frame);
            address = frame.previous;
        }
    }
}

void gt_walk_from_roots(struct gt_walk *walk, gt_object *first)
{
    visit_frames(walk, notice_backward);
    visit_modules(walk, RESERVE_ALL);

    add_globals(walk, NULL, first);
    visit_modules(walk, ADD_USERS);
    /* A global is a better name than an argument that refers to the same object. */
    gt_walk_step(walk);
    visit_frames(walk, add_users_locals);
    gt_walk_run(walk);

    visit_modules(walk, ADD_ALL);
    gt_walk_step(walk);
    visit_frames(walk, add_locals);
    gt_walk_run_with_graphs(walk);
}
