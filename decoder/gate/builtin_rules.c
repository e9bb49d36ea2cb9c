/* Memory that libraries keep on purpose. Growth is never covered. */
#include "decoder/gate/names.h"
#include "decoder/gate/rules.h"

#define KEPT_TYPES (1U << GT_LEAK | 1U << GT_HELD)
#define PATTERNS(...) \
    (const char *const[]) \
    { \
        __VA_ARGS__, NULL \
    }

/*
 * A library's own memory is told by who asked CUDA for it, not by who else is on the stack: a
 * user's kernel extension runs under PyTorch's frames too.
 */
static const struct builtin {
    struct gt_rule rule;
    const char *const *modules, *const *functions;
} builtins[] = {
#define POOL(library) \
    { \
        .name = library, .types = KEPT_TYPES, .is_pool = true \
    }
#define WORKSPACE(library) \
    { \
        .name = library, .types = KEPT_TYPES \
    }
    { POOL("PyTorch"), PATTERNS("libc10_cuda.so*"),
      PATTERNS("*c10::cuda::CUDACachingAllocator::*", "*CachingHostAllocator*::*") },
    { POOL("XLA"), NULL,
      PATTERNS("tsl::BFCAllocator::Extend*", "tensorflow::BFCAllocator::Extend*") },
    { POOL("XLA"), PATTERNS("xla_cuda_plugin.so", "pjrt_c_api_gpu_plugin.so"), NULL },
    { POOL("CuPy"), NULL,
      PATTERNS("*cupy_4cuda_6memory_*SingleDeviceMemoryPool*",
               "*cupy_4cuda_13pinned_memory_*Pool*") },
    { POOL("RMM"), NULL,
      PATTERNS("*rmm::*pool_memory_resource::*", "*rmm::*pool_memory_resource_impl::*",
               "*rmm::*arena_memory_resource::*", "*rmm::*global_arena::*") },
    { WORKSPACE("cuBLAS"), PATTERNS("libcublas*"),
      PATTERNS("cublasCreate*", "cublasLtCreate*", "at::cuda::getCurrentCUDABlas*Handle",
               "at::cuda::getCUDABlasLtWorkspace") },
    { WORKSPACE("cuDNN"), PATTERNS("libcudnn*"), PATTERNS("cudnnCreate") },
    { WORKSPACE("NCCL"), PATTERNS("libnccl.*", "libnccl-*"), PATTERNS("ncclCommInit*") },
    { WORKSPACE("CUPTI"), PATTERNS("libcupti*"), NULL },
};

/* A pool's own frames lie within this many of its call to CUDA. */
#define POOL_DEPTH 8

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; patterns && *patterns; patterns++) {
        if (gt_wildcard_matches(*patterns, text))
            return true;
    }
    return false;
}

/* The stripped CuPy wheel has only module names: its pool in memory.so calls CUDA in runtime.so. */
static bool is_cupy_pool(const struct gt_frame *frame)
{
    return matches_any(PATTERNS("*/cupy/cuda/memory.*", "*/cupy/cuda/pinned_memory.*"),
                       frame->module_path) &&
           !frame->function;
}

static bool is_from_call(const struct gt_stack *stack, const char *pattern)
{
    for (size_t i = 0; i < stack->user; i++) {
        if (gt_wildcard_matches(pattern, stack->frames.items[i].function))
            return true;
    }
    return false;
}

static const struct builtin *owner_of(const struct gt_finding *finding)
{
    const struct gt_stack *const stack = finding->stack;
    if (is_from_call(stack, "ncclMemAlloc")) /* it hands the memory to its caller */
        return NULL;
    for (size_t b = 0; b < GT_COUNT_OF(builtins); b++) {
        const struct builtin *const builtin = &builtins[b];
        /* A tensor comes from a pool, but is the program's. */
        if (builtin->rule.is_pool && finding->kind == GT_TENSOR)
            continue;
        if (matches_any(builtin->modules, stack->library))
            return builtin;
        const size_t depth = stack->user + (builtin->rule.is_pool ? POOL_DEPTH : 0);
        for (size_t i = 0; i < depth && i < stack->frames.count; i++) {
            const struct gt_frame *const frame = &stack->frames.items[i];
            if (matches_any(builtin->functions, gt_qualified_name(frame->function)) ||
                (!strcmp(builtin->rule.name, "CuPy") && is_cupy_pool(frame)))
                return builtin;
        }
    }
    return NULL;
}

/*
 * A handle made for each call leaves the same block again and again. One communicator does too, a
 * buffer for each channel and peer, so it takes a line all of whose blocks repeat to show several.
 */
static bool is_made_per_call(const struct builtin *owner, const struct gt_finding *finding,
                             const gt_findings *findings)
{
    if (owner->rule.is_pool || !finding->is_repeated)
        return false;
    if (strcmp(owner->rule.name, "NCCL"))
        return true;
    if (!is_from_call(finding->stack, "ncclCommInit*"))
        return false;
    GT_EACH(other, findings) {
        if ((*other)->stack->site == finding->stack->site && (*other)->type == finding->type &&
            gt_kind_is_memory((*other)->kind) && !(*other)->is_repeated)
            return false;
    }
    return true;
}

void gt_builtin_rules_apply(const gt_findings *findings)
{
    GT_EACH(each, findings) {
        struct gt_finding *const finding = *each;
        const struct builtin *const owner =
            KEPT_TYPES >> finding->type & 1 ? owner_of(finding) : NULL;
        if (owner && !is_made_per_call(owner, finding, findings))
            finding->suppressor = &owner->rule;
    }
}
