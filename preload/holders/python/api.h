/*
 * api: the part of CPython's C interface that a census uses. It needs the GIL, unless Python's
 * manual says otherwise of a function.
 *
 * One recorder serves every version, so it is not built with Python.h. Nothing here runs bytecode
 * or a signal handler, which rules out getattr on the program's objects, and str and repr.
 */
#pragma once

#include <sys/types.h>

#include "preload/python/layout.h"
#include "preload/stack/modules.h"
#include "trace/format/bytes.h"

/* A pointer to one of these is a PyObject *. GT_PY_FIELD reads its fields. */
typedef char gt_object;

struct gt_py_method {
    const char *name;
    gt_object *(*function)(gt_object *module, gt_object *arguments);
    int flags;
    const char *help;
};

struct gt_py_member {
    const char *name;
    int type;
    ssize_t offset;
    int flags;
    const char *help;
};

#define GT_PY_FUNCTIONS(X) /* result, name, parameters */ \
    X(int, Py_AddPendingCall, (int (*)(void *), void *)) \
    X(void, Py_DecRef, (gt_object *)) \
    X(void, Py_IncRef, (gt_object *)) \
    X(gt_object *, PyCFunction_NewEx, (struct gt_py_method *, gt_object *, gt_object *)) \
    X(gt_object *, PyDict_GetItemString, (gt_object *, const char *)) \
    X(int, PyDict_Next, (gt_object *, ssize_t *, gt_object **, gt_object **)) \
    X(ssize_t, PyDict_Size, (gt_object *)) \
    X(void, PyErr_Clear, (void)) \
    X(void, PyEval_RestoreThread, (void *)) \
    X(void *, PyEval_SaveThread, (void)) \
    X(gt_object *, PyFunction_GetClosure, (gt_object *)) \
    X(gt_object *, PyFunction_GetCode, (gt_object *)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int)) \
    X(gt_object *, PyImport_GetModuleDict, (void)) \
    X(gt_object *, PyImport_ImportModuleLevel, \
      (const char *, gt_object *, gt_object *, gt_object *, int)) \
    X(void *, PyInterpreterState_Get, (void)) \
    X(char *, PyInterpreterState_ThreadHead, (void *)) \
    X(gt_object *, PyList_GetItem, (gt_object *, ssize_t)) \
    X(unsigned long long, PyLong_AsUnsignedLongLongMask, (gt_object *)) \
    X(gt_object *, PyModule_GetDict, (gt_object *)) \
    X(gt_object *, PyObject_CallFunctionObjArgs, (gt_object *, ...)) \
    X(gt_object *, PyObject_GenericGetDict, (gt_object *, void *)) \
    X(gt_object *, PyObject_GetAttrString, (gt_object *, const char *)) \
    X(int, PyObject_IS_GC, (gt_object *)) \
    X(char *, PyThreadState_Next, (char *)) \
    X(gt_object *, PyTuple_GetItem, (gt_object *, ssize_t)) \
    X(int, PyType_IsSubtype, (gt_object *, gt_object *)) \
    X(const char *, PyUnicode_AsUTF8, (gt_object *))

#define GT_PY_OBJECTS(X) \
    X(_Py_NoneStruct) \
    X(_Py_TrueStruct) \
    X(PyAsyncGen_Type) \
    X(PyCell_Type) \
    X(PyCoro_Type) \
    X(PyFrame_Type) \
    X(PyFunction_Type) \
    X(PyGen_Type) \
    X(PyGetSetDescr_Type) \
    X(PyMemberDescr_Type) \
    X(PyMethodDescr_Type) \
    X(PyModule_Type) \
    X(PyTraceBack_Type)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define GT_AS_FUNCTION(result, name, parameters) result(*name) parameters;
#define GT_AS_OBJECT(name) gt_object *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct gt_py_api {
    GT_PY_FUNCTIONS(GT_AS_FUNCTION)
    GT_PY_OBJECTS(GT_AS_OBJECT)
} gt_py;

/* Fills gt_py, and needs no GIL. Returns the name of a symbol that is missing, or NULL. */
const char *gt_py_load(const struct gt_module *interpreter);

static inline gt_object *gt_py_type(const gt_object *object)
{
    return GT_PY_FIELD(gt_object *, object, GT_PY_TYPE);
}

static inline const char *gt_py_type_name(const gt_object *type)
{
    return GT_PY_FIELD(char *, type, GT_PY_TYPE_NAME);
}

/* Whether the object's type has one of these flags, such as GT_PY_IS_DICT. It may be NULL. */
static inline bool gt_py_is(const gt_object *object, unsigned long flags)
{
    return object && GT_PY_FIELD(unsigned long, gt_py_type(object), GT_PY_TYPE_FLAGS) & flags;
}

/* Of a tuple or a list. It is 0 for anything else. */
static inline ssize_t gt_py_length(const gt_object *object)
{
    return gt_py_is(object, GT_PY_IS_TUPLE | GT_PY_IS_LIST)
               ? GT_PY_FIELD(ssize_t, object, GT_PY_SIZE)
               : 0;
}

/*
 * The functions below take NULL for any object. They return NULL if they fail, and leave no
 * exception set.
 */

const char *gt_py_text(gt_object *string); /* "" on failure */

/* These two return borrowed references. A module's globals are found only if it is imported. */
gt_object *gt_py_item(gt_object *dict, const char *key);
gt_object *gt_py_globals_of(const char *module);

/* The rest return new references. */

gt_object *gt_py_import(const char *module);
gt_object *gt_py_instance_dict(gt_object *object);

/* Only for an object whose type is CPython's or an extension's own, and no subclass of it. */
gt_object *gt_py_attribute(gt_object *object, const char *name);
gt_object *gt_py_call(gt_object *function, gt_object *argument); /* NULL for no argument */
gt_object *gt_py_call_method(gt_object *object, const char *name, gt_object *argument);

/*
 * Reads an attribute as the class `base` defines it, whatever the object's own class overrides. A
 * method is called. It fails unless the attribute is written in C, or is a slot.
 */
gt_object *gt_py_native_attribute(gt_object *object, gt_object *base, const char *name);

/* Takes over the reference, and returns 0 for anything but an integer. */
uint64_t gt_py_take_number(gt_object *number);
bool gt_py_take_truth(gt_object *flag);

/* Visits what the object refers to, as the cycle collector would. */
void gt_py_traverse(gt_object *object, int (*visit)(gt_object *, void *), void *context);
