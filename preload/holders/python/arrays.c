/* Knows the classes whose objects own GPU memory, and reads their addresses and shapes. */
#include <inttypes.h>
#include <stdio.h>

#include "preload/holders/python/walk.h"

#define SORT_BITS 7UL /* a class's address has room for these */

static const struct {
    const char *name;
    unsigned sort;
} known_classes[] = {
    { "torch._C.TensorBase", GT_TORCH_TENSOR },
    { "torch._C._TensorBase", GT_TORCH_TENSOR }, /* up to PyTorch 2.1 */
    { "torch._C.StorageBase", GT_TORCH_STORAGE },
    { "cupy._core.core._ndarray_base", GT_CUPY_ARRAY },
    { "cupy.cuda.memory.MemoryPointer", GT_BUFFER },
    { "rmm.pylibrmm.device_buffer.DeviceBuffer", GT_BUFFER },
};

static gt_object *defines(const gt_object *class, const char *name)
{
    return gt_py_item(GT_PY_FIELD(gt_object *, class, GT_PY_TYPE_DICT), name);
}

static unsigned sort_by_itself(const gt_object *class)
{
    const char *const name = gt_py_type_name(class);
    for (size_t i = 0; i < GT_COUNT_OF(known_classes); i++) {
        if (!strcmp(name, known_classes[i].name))
            return known_classes[i].sort;
    }
    if (!strcmp(name, "Module") && defines(class, "_call_impl"))
        return GT_TORCH_LAYER;
    const gt_object *const edges = defines(class, "next_functions");
    return edges && gt_py_type(edges) == gt_py.PyGetSetDescr_Type ? GT_TORCH_NODE : GT_PLAIN;
}

/*
 * A subclass of Tensor with a __torch_dispatch__, such as DTensor, may run Python code even for its
 * shape. It has its real tensors in attributes, where the walk finds them.
 */
static struct gt_sort classify(const gt_object *type)
{
    gt_object *const classes = GT_PY_FIELD(gt_object *, type, GT_PY_TYPE_MRO);
    unsigned dispatchers = 0; /* torch.Tensor itself is one */
    for (ssize_t i = 0; i < gt_py_length(classes); i++) {
        gt_object *const class = gt_py.PyTuple_GetItem(classes, i);
        const unsigned sort = sort_by_itself(class);
        dispatchers += !!defines(class, "__torch_dispatch__");
        if (sort != GT_PLAIN && dispatchers < 2)
            return (struct gt_sort){ sort, class };
    }
    return (struct gt_sort){ GT_PLAIN, NULL };
}

struct gt_sort gt_sort_of(struct gt_walk *walk, gt_object *object)
{
    const uintptr_t type = (uintptr_t)gt_py_type(object);
    const uint64_t known = gt_index_get(&walk->sorts, type);
    if (known)
        return (struct gt_sort){ known & SORT_BITS, (gt_object *)(known & ~SORT_BITS) };
    const struct gt_sort sort = classify(gt_py_type(object));
    gt_index_put(&walk->sorts, type, (uintptr_t)sort.base | sort.is);
    return sort;
}

static uint64_t number_in(gt_object *object, gt_object *base, const char *name)
{
    return gt_py_take_number(gt_py_native_attribute(object, base, name));
}

/*
 * Unlike data_ptr, _data_address gives the start of the storage, and does not make a lazy clone
 * copy itself. Older versions of PyTorch have neither it nor lazy clones.
 */
static uint64_t tensor_address(gt_object *tensor, gt_object *base)
{
    gt_object *const function = gt_py_item(gt_py_globals_of("torch._C"), "_data_address");
    return function ? gt_py_take_number(gt_py_call(function, tensor))
                    : number_in(tensor, base, "data_ptr");
}

uint64_t gt_array_address(gt_object *object, struct gt_sort sort)
{
    if (sort.is == GT_TORCH_TENSOR)
        return tensor_address(object, sort.base);
    if (sort.is == GT_TORCH_STORAGE)
        return number_in(object, sort.base, "data_ptr");
    if (sort.is == GT_BUFFER)
        return number_in(object, sort.base, "ptr");
    gt_object *const pointer =
        sort.is == GT_CUPY_ARRAY ? gt_py_native_attribute(object, sort.base, "data") : NULL;
    const uint64_t address = pointer ? number_in(pointer, gt_py_type(pointer), "ptr") : 0;
    gt_py.Py_DecRef(pointer);
    return address;
}

static void print_torch_dtype(FILE *out, gt_object *dtype)
{
    typedef gt_object *printer(gt_object *);
    gt_object *const text = GT_PY_FIELD(printer *, gt_py_type(dtype), GT_PY_TYPE_REPR)(dtype);
    if (!text)
        gt_py.PyErr_Clear();
    const char *const dot = strchr(gt_py_text(text), '.');
    fputs(dot ? dot + 1 : "", out);
    gt_py.Py_DecRef(text);
}

/* NumPy works a dtype's name out in Python, but the name of its scalars' class is the same. */
static void print_numpy_dtype(FILE *out, gt_object *dtype)
{
    gt_object *const scalar = gt_py_attribute(dtype, "type");
    const char *const dot =
        gt_py_is(scalar, GT_PY_IS_TYPE) ? strchr(gt_py_type_name(scalar), '.') : NULL;
    fputs(dot ? dot + 1 : "", out);
    gt_py.Py_DecRef(scalar);
}

void gt_array_form(gt_object *object, struct gt_sort sort, char *form, size_t size_bytes)
{
    *form = '\0';
    if (sort.is != GT_TORCH_TENSOR && sort.is != GT_CUPY_ARRAY)
        return;
    gt_object *const dtype = gt_py_native_attribute(object, sort.base, "dtype");
    gt_object *const shape = gt_py_native_attribute(object, sort.base, "shape");
    FILE *const out =
        dtype && gt_py_is(shape, GT_PY_IS_TUPLE) ? fmemopen(form, size_bytes, "w") : NULL;
    if (out) {
        (sort.is == GT_TORCH_TENSOR ? print_torch_dtype : print_numpy_dtype)(out, dtype);
        fputc('[', out);
        for (ssize_t i = 0; i < gt_py_length(shape); i++) {
            gt_object *const extent = gt_py.PyTuple_GetItem(shape, i);
            gt_py.Py_IncRef(extent);
            fprintf(out, "%s%" PRIu64, i ? ", " : "", gt_py_take_number(extent));
        }
        fputc(']', out);
        fclose(out);
        form[size_bytes - 1] = '\0';
    }
    gt_py.Py_DecRef(dtype);
    gt_py.Py_DecRef(shape);
}
