#include "preload/holders/python/api.h"

#include "preload/python/exports.h"

struct gt_py_api gt_py;

#define LOAD(name) \
    if (!(gt_py.name = (void *)gt_export_find(interpreter, #name).address)) \
        return #name;
#define LOAD_FUNCTION(result, name, parameters) LOAD(name)

const char *gt_py_load(const struct gt_module *interpreter)
{
    GT_PY_FUNCTIONS(LOAD_FUNCTION)
    GT_PY_OBJECTS(LOAD)
    return NULL;
}

static gt_object *checked(gt_object *result)
{
    if (!result)
        gt_py.PyErr_Clear();
    return result;
}

const char *gt_py_text(gt_object *string)
{
    const char *const text =
        gt_py_is(string, GT_PY_IS_STRING) ? checked((char *)gt_py.PyUnicode_AsUTF8(string)) : NULL;
    return text ? text : "";
}

gt_object *gt_py_item(gt_object *dict, const char *key)
{
    return gt_py_is(dict, GT_PY_IS_DICT) ? gt_py.PyDict_GetItemString(dict, key) : NULL;
}

gt_object *gt_py_globals_of(const char *module)
{
    gt_object *const found = gt_py_item(gt_py.PyImport_GetModuleDict(), module);
    return found ? checked(gt_py.PyModule_GetDict(found)) : NULL;
}

gt_object *gt_py_import(const char *module)
{
    return checked(gt_py.PyImport_ImportModuleLevel(module, NULL, NULL, NULL, 0));
}

/* A class keeps its own attributes where an instance has its dictionary. */
gt_object *gt_py_instance_dict(gt_object *object)
{
    if (!object || gt_py_is(object, GT_PY_IS_TYPE) ||
        !(GT_PY_FIELD(ssize_t, gt_py_type(object), GT_PY_TYPE_DICT_OFFSET) ||
          gt_py_is(object, GT_PY_HAS_MANAGED_DICT)))
        return NULL;
    return checked(gt_py.PyObject_GenericGetDict(object, NULL));
}

gt_object *gt_py_attribute(gt_object *object, const char *name)
{
    return object ? checked(gt_py.PyObject_GetAttrString(object, name)) : NULL;
}

gt_object *gt_py_call(gt_object *function, gt_object *argument)
{
    return function ? checked(gt_py.PyObject_CallFunctionObjArgs(function, argument, NULL)) : NULL;
}

gt_object *gt_py_call_method(gt_object *object, const char *name, gt_object *argument)
{
    gt_object *const method = gt_py_attribute(object, name);
    gt_object *const result = gt_py_call(method, argument);
    gt_py.Py_DecRef(method);
    return result;
}

gt_object *gt_py_native_attribute(gt_object *object, gt_object *base, const char *name)
{
    gt_object *const descriptor =
        object && base ? gt_py_item(GT_PY_FIELD(gt_object *, base, GT_PY_TYPE_DICT), name) : NULL;
    const gt_object *const sort = descriptor ? gt_py_type(descriptor) : NULL;
    if (!sort)
        return NULL;
    if (sort == gt_py.PyMethodDescr_Type)
        return gt_py_call(descriptor, object);
    if (sort != gt_py.PyGetSetDescr_Type && sort != gt_py.PyMemberDescr_Type)
        return NULL;
    typedef gt_object *getter(gt_object *, gt_object *, gt_object *);
    return checked(GT_PY_FIELD(getter *, sort, GT_PY_TYPE_GET)(descriptor, object, base));
}

uint64_t gt_py_take_number(gt_object *number)
{
    const uint64_t value =
        gt_py_is(number, GT_PY_IS_INTEGER) ? gt_py.PyLong_AsUnsignedLongLongMask(number) : 0;
    gt_py.Py_DecRef(number);
    return value;
}

bool gt_py_take_truth(gt_object *flag)
{
    gt_py.Py_DecRef(flag);
    return flag == gt_py._Py_TrueStruct;
}

void gt_py_traverse(gt_object *object, int (*visit)(gt_object *, void *), void *context)
{
    typedef int traversal(gt_object *, int (*)(gt_object *, void *), void *);
    traversal *const traverse = GT_PY_FIELD(traversal *, gt_py_type(object), GT_PY_TYPE_TRAVERSE);
    if (traverse && gt_py.PyObject_IS_GC(object))
        traverse(object, visit, context);
}
