#include "decoder/model/origin.h"

#include "trace/format/python.h"

/* A frame matches if its file's path contains `file`. A NULL `function` matches any. */
static const struct sign {
    const char *file, *function;
    enum gt_origin origin;
} signs[] = {
    { "/torch/distributed/fsdp/", NULL, GT_FROM_OPAQUE },
    { "/deepspeed/runtime/zero/", NULL, GT_FROM_OPAQUE },
    { "/transformers/", "caching_allocator_warmup", GT_FROM_OPAQUE },

    { "/torch/nn/parallel/distributed.py", "_ddp_init_helper", GT_FROM_BUCKETS },
    { "/torch/nn/parallel/distributed.py", "_pre_forward", GT_FROM_BUCKETS },

    { "/torch/optim/", "_init_group", GT_FROM_OPTIMIZER_SETUP },
    { "/torch/optim/", "__init__", GT_FROM_OPTIMIZER_SETUP },
    { "/torch/optim/optimizer.py", "load_state_dict", GT_FROM_OPTIMIZER_SETUP },
    { "/torch/optim/optimizer.py", "wrapper", GT_FROM_STEP },
    { "/torch/nn/utils/clip_grad.py", NULL, GT_FROM_STEP },
    { "/amp/grad_scaler.py", "unscale_", GT_FROM_STEP },
    { "/amp/grad_scaler.py", "step", GT_FROM_STEP },

    { "/torch/nn/modules/module.py", "_apply", GT_FROM_MODEL_SETUP },
    { "/torch/nn/modules/module.py", "load_state_dict", GT_FROM_MODEL_SETUP },
    { "/torch/nn/modules/", "__init__", GT_FROM_MODEL_SETUP },
    { "/torch/nn/parameter.py", NULL, GT_FROM_MODEL_SETUP },
    { "/transformers/models/", "__init__", GT_FROM_MODEL_SETUP },
    { "/transformers/core_model_loading.py", NULL, GT_FROM_MODEL_SETUP },
    { "/accelerate/utils/modeling.py", "set_module_tensor_to_device", GT_FROM_MODEL_SETUP },
    { "", "from_pretrained", GT_FROM_MODEL_SETUP },

    { "/torch/autograd/__init__.py", "backward", GT_FROM_BACKWARD },
    { "/torch/autograd/__init__.py", "grad", GT_FROM_BACKWARD },

    { "/torch/nn/modules/module.py", "_call_impl", GT_FROM_FORWARD },
    { "/torch/nn/functional.py", NULL, GT_FROM_FORWARD },
    { "/torch/utils/checkpoint.py", NULL, GT_FROM_FORWARD },
    { "/activation_checkpointing/checkpointing.py", NULL, GT_FROM_FORWARD },
    { "/transformers/generation/", NULL, GT_FROM_FORWARD },
    { "", "forward", GT_FROM_FORWARD },
};

static enum gt_origin origin_of_frame(const struct gt_raw_python_frame *frame)
{
    for (const struct sign *sign = signs; sign < signs + GT_COUNT_OF(signs); sign++) {
        if ((!sign->function || !strcmp(frame->function, sign->function)) &&
            strstr(frame->file, sign->file))
            return sign->origin;
    }
    return GT_FROM_ELSEWHERE;
}

/* Each thread begins in these libraries, so they do not say whose thread it is. */
static bool starts_threads(const char *library)
{
    static const char *const starts[] = { "libc.", "libc-", "libpthread", "libstdc++" };
    for (size_t i = 0; i < GT_COUNT_OF(starts); i++) {
        if (!strncmp(library, starts[i], strlen(starts[i])))
            return true;
    }
    return false;
}

/* What a walk from the innermost frame outwards has found. */
struct walk {
    enum gt_origin innermost;
    bool has_backward, is_checkpointed;
    const char *outermost_library; /* NULL if a Python frame lies beyond it */
};

static void pass_python_frame(struct walk *walk, struct gt_raw_python_frame *frame)
{
    if (!frame || !frame->file)
        return;
    if (!frame->origin_plus_1)
        frame->origin_plus_1 = origin_of_frame(frame) + 1;
    const enum gt_origin origin = frame->origin_plus_1 - 1;
    walk->innermost = walk->innermost ? walk->innermost : origin;
    walk->has_backward |= origin == GT_FROM_BACKWARD;
    walk->is_checkpointed |= origin == GT_FROM_FORWARD &&
                             !strncmp(basename(frame->file), "checkpoint", strlen("checkpoint"));
    walk->outermost_library = NULL;
}

static struct walk walk_stack(const struct gt_catalog *catalog, const struct gt_raw_stack *stack)
{
    struct walk walk = { 0 };
    struct gt_span in = { .at = stack->frames, .end = stack->frames + stack->frames_bytes };
    for (int depth = 0; in.at < in.end && depth < GT_MAX_STACK_DEPTH; depth++) {
        const uint64_t id = gt_get_varint(&in), offset = gt_get_varint(&in);
        const struct gt_module *const module = gt_table_get(&catalog->modules, id);
        if (id == GT_PYTHON_MODULE)
            pass_python_frame(&walk, gt_table_get(&catalog->python_frames, offset));
        else if (module && !starts_threads(basename(module->path)))
            walk.outermost_library = basename(module->path);
    }
    /* Autograd runs the backward pass on threads of its own, which begin in this library. */
    walk.has_backward |= !stack->is_truncated && walk.outermost_library &&
                         !strcmp(walk.outermost_library, "libtorch_python.so");
    return walk;
}

struct gt_origins gt_origins_of(const struct gt_catalog *catalog, uint32_t stack)
{
    const struct gt_raw_stack *const raw = gt_table_get(&catalog->stacks, stack);
    const struct walk walk = raw ? walk_stack(catalog, raw) : (struct walk){ 0 };
    struct gt_origins origins = { walk.innermost, GT_FROM_ELSEWHERE, walk.is_checkpointed };
    if (walk.has_backward) {
        origins.pass = GT_FROM_BACKWARD;
        /* A compiled backward pass is a module too, with a method named `forward`. */
        if (!walk.innermost || (walk.innermost == GT_FROM_FORWARD && !walk.is_checkpointed))
            origins.innermost = GT_FROM_BACKWARD;
    } else if (walk.innermost == GT_FROM_OPTIMIZER_SETUP) {
        origins.pass = GT_FROM_STEP;
    } else if (walk.innermost <= GT_FROM_STEP) {
        origins.pass = walk.innermost;
    }
    return origins;
}
