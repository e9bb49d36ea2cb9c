/* Built with one CPython's own headers. Prints each value of our table that they contradict. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include <stddef.h>

#include "preload/python/layout.h"

static int mistakes;

static void compare(const char *name, size_t ours, size_t theirs)
{
    if (ours != theirs) {
        printf("%s is %zu, not %zu\n", name, theirs, ours);
        mistakes++;
    }
}

#define COMPARE(ours, theirs) compare(#ours, ours, theirs)

static struct gt_python_layout from_headers(void)
{
    return (struct gt_python_layout)
    {
        .code_name = offsetof(PyCodeObject, co_name),
        .code_file = offsetof(PyCodeObject, co_filename),
        .code_first_line = offsetof(PyCodeObject, co_firstlineno),
        .ascii_size = sizeof(PyASCIIObject), .compact_size = sizeof(PyCompactUnicodeObject),
        .code_argument_count = offsetof(PyCodeObject, co_argcount),
#if PY_MINOR_VERSION <= 12
        .interpreter_gc = offsetof(PyInterpreterState, gc),
#else
        .debug_gc = offsetof(_PyRuntimeState, debug_offsets.interpreter_state.gc),
        .debug_gc_collecting = offsetof(_PyRuntimeState, debug_offsets.gc.collecting),
#endif
#if PY_MINOR_VERSION == 9
        .code_lines = offsetof(PyCodeObject, co_lnotab),
#else
        .code_lines = offsetof(PyCodeObject, co_linetable),
#endif
#if PY_MINOR_VERSION <= 10
        .thread_frame = offsetof(PyThreadState, frame),
        .frame_previous = offsetof(PyFrameObject, f_back),
        .frame_code = offsetof(PyFrameObject, f_code),
        .frame_locals = offsetof(PyFrameObject, f_localsplus),
        .frame_instruction = offsetof(PyFrameObject, f_lasti), .code_size = sizeof(PyCodeObject),
#else
        .frame_previous = offsetof(_PyInterpreterFrame, previous),
        .frame_locals = offsetof(_PyInterpreterFrame, localsplus),
        .frame_owner = offsetof(_PyInterpreterFrame, owner),
        .code_first_traceable = offsetof(PyCodeObject, _co_firsttraceable),
        .code_size = offsetof(PyCodeObject, co_code_adaptive),
#endif
#if PY_MINOR_VERSION >= 12
        .code_version = offsetof(PyCodeObject, co_version),
#endif
#if PY_MINOR_VERSION == 11
        .frame_is_entry = offsetof(_PyInterpreterFrame, is_entry),
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
        .thread_cframe = offsetof(PyThreadState, cframe),
        .cframe_frame = offsetof(_PyCFrame, current_frame),
        .frame_code = offsetof(_PyInterpreterFrame, f_code),
        .frame_instruction = offsetof(_PyInterpreterFrame, prev_instr),
#elif PY_MINOR_VERSION >= 13
        .thread_frame = offsetof(PyThreadState, current_frame),
        .frame_code = offsetof(_PyInterpreterFrame, f_executable),
        .frame_instruction = offsetof(_PyInterpreterFrame, instr_ptr),
#endif
    };
}

static void compare_row(const struct gt_python_layout *row)
{
    const struct gt_python_layout real = from_headers();
#define FIELD(name) compare(#name, row->name, real.name)
    FIELD(thread_frame);
    FIELD(thread_cframe);
    FIELD(cframe_frame);
    FIELD(frame_previous);
    FIELD(frame_code);
    FIELD(frame_instruction);
    FIELD(frame_owner);
    FIELD(frame_is_entry);
    FIELD(code_name);
    FIELD(code_file);
    FIELD(code_first_line);
    FIELD(code_lines);
    FIELD(code_first_traceable);
    FIELD(code_version);
    FIELD(code_size);
    FIELD(ascii_size);
    FIELD(compact_size);
    FIELD(code_argument_count);
    FIELD(frame_locals);
    FIELD(interpreter_gc);
    FIELD(debug_gc);
    FIELD(debug_gc_collecting);
}

static size_t state_byte(PyASCIIObject string)
{
    return *(const uint8_t *)&string.state;
}

static void compare_constants(void)
{
    COMPARE(GT_PY_SIZE, offsetof(PyVarObject, ob_size));
    COMPARE(GT_PY_SIZE, offsetof(PyASCIIObject, length));
    COMPARE(GT_PY_HASH, offsetof(PyASCIIObject, hash));
    COMPARE(GT_PY_HASH, offsetof(PyBytesObject, ob_shash));
    COMPARE(GT_PY_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    COMPARE(GT_PY_STRING_STATE, offsetof(PyASCIIObject, state));
    COMPARE(7 << GT_PY_STRING_KIND_SHIFT, state_byte((PyASCIIObject){ .state.kind = 7 }));
    COMPARE(GT_PY_STRING_IS_COMPACT, state_byte((PyASCIIObject){ .state.compact = 1 }));
    COMPARE(GT_PY_STRING_IS_ASCII, state_byte((PyASCIIObject){ .state.ascii = 1 }));
    COMPARE(sizeof(PyCompactUnicodeObject), offsetof(PyUnicodeObject, data));
    COMPARE(GT_PY_TYPE_BASIC_SIZE, offsetof(PyTypeObject, tp_basicsize));
    COMPARE(GT_PY_TYPE, offsetof(PyObject, ob_type));
    COMPARE(GT_PY_TYPE_NAME, offsetof(PyTypeObject, tp_name));
    COMPARE(GT_PY_THREAD_INTERPRETER, offsetof(PyThreadState, interp));
#define IN_COLLECTOR(member) offsetof(struct _gc_runtime_state, member)
    COMPARE(GT_PY_GC_ENABLED, IN_COLLECTOR(enabled));
    COMPARE(GT_PY_GC_STATISTICS_BYTES,
            IN_COLLECTOR(collecting) - IN_COLLECTOR(generation_stats[2].collections));
#if PY_MINOR_VERSION <= 12
    COMPARE(GT_PY_GC_GENERATIONS, IN_COLLECTOR(generations));
    COMPARE(GT_PY_GC_YOUNGEST, IN_COLLECTOR(generation0));
    COMPARE(GT_PY_GC_COLLECTING, IN_COLLECTOR(collecting));
#endif
#if PY_MINOR_VERSION >= 11
    COMPARE(GT_PY_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
#endif
#if PY_MINOR_VERSION >= 14
    COMPARE(GT_PY_OWNED_BY_EVALUATOR, FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
    COMPARE(GT_PY_OWNED_BY_EVALUATOR, FRAME_OWNED_BY_CSTACK);
#endif
}

static void compare_constants_of_census(void)
{
    COMPARE(GT_PY_REFERENCES, offsetof(PyObject, ob_refcnt));
    COMPARE(GT_PY_STRING_IS_INTERNED, state_byte((PyASCIIObject){ .state.interned = 3 }));
    COMPARE(GT_PY_TYPE_REPR, offsetof(PyTypeObject, tp_repr));
    COMPARE(GT_PY_TYPE_FLAGS, offsetof(PyTypeObject, tp_flags));
    COMPARE(GT_PY_TYPE_TRAVERSE, offsetof(PyTypeObject, tp_traverse));
    COMPARE(GT_PY_TYPE_ITERATE, offsetof(PyTypeObject, tp_iter));
    COMPARE(GT_PY_TYPE_MEMBERS, offsetof(PyTypeObject, tp_members));
    COMPARE(GT_PY_TYPE_BASE, offsetof(PyTypeObject, tp_base));
    COMPARE(GT_PY_TYPE_DICT, offsetof(PyTypeObject, tp_dict));
    COMPARE(GT_PY_TYPE_GET, offsetof(PyTypeObject, tp_descr_get));
    COMPARE(GT_PY_TYPE_DICT_OFFSET, offsetof(PyTypeObject, tp_dictoffset));
    COMPARE(GT_PY_TYPE_MRO, offsetof(PyTypeObject, tp_mro));
    COMPARE(GT_PY_MEMBER_OBJECT, T_OBJECT);
    COMPARE(GT_PY_MEMBER_OBJECT_EX, T_OBJECT_EX);
    COMPARE(GT_PY_TAKES_ARGUMENTS, METH_VARARGS);
    COMPARE(GT_PY_IS_ON_HEAP, Py_TPFLAGS_HEAPTYPE);
    COMPARE(GT_PY_HAS_GC, Py_TPFLAGS_HAVE_GC);
    COMPARE(GT_PY_IS_INTEGER, Py_TPFLAGS_LONG_SUBCLASS);
    COMPARE(GT_PY_IS_LIST, Py_TPFLAGS_LIST_SUBCLASS);
    COMPARE(GT_PY_IS_TUPLE, Py_TPFLAGS_TUPLE_SUBCLASS);
    COMPARE(GT_PY_IS_STRING, Py_TPFLAGS_UNICODE_SUBCLASS);
    COMPARE(GT_PY_IS_DICT, Py_TPFLAGS_DICT_SUBCLASS);
    COMPARE(GT_PY_IS_EXCEPTION, Py_TPFLAGS_BASE_EXC_SUBCLASS);
    COMPARE(GT_PY_IS_TYPE, Py_TPFLAGS_TYPE_SUBCLASS);
#if PY_MINOR_VERSION >= 11
    COMPARE(GT_PY_HAS_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT);
    COMPARE(GT_PY_FRAME_OBJECT_FRAME, offsetof(PyFrameObject, f_frame));
#endif
}

int main(void)
{
    struct gt_python_layout row = { 0 };
    for (size_t i = 0; i < sizeof gt_python_layouts / sizeof *gt_python_layouts; i++) {
        if (gt_python_layouts[i].minor == PY_MINOR_VERSION)
            row = gt_python_layouts[i];
    }
    compare_row(&row);
    compare_constants();
    compare_constants_of_census();
    return mistakes > 0;
}
