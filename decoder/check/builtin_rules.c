/*
 * The built-in suppressions: memory that well-known libraries keep on purpose.
 *
 * A block belongs to a library if that library asked CUDA for it. It is not enough that the library
 * is somewhere on the stack, because a user's own extension also runs under PyTorch's frames. A
 * library is recognised by the names of its files and functions, never by the folder that it is
 * installed in. The rules cover only what is left at the end, so growth is always reported.
 */
#include "decoder/base/text.h"
#include "decoder/check/rules.h"
#include "decoder/symbols/lasting_names.h"

#define KEPT_TYPES (1U << GT_LEAK | 1U << GT_HELD)
#define PATTERNS(...) \
    (const char *const[]) \
    { \
        __VA_ARGS__, NULL \
    }

/* A pool may reach CUDA through the user's own code, but through fewer calls than this. */
#define POOL_DEPTH 8

#define XLA_PLUGINS "xla_cuda_plugin.so", "pjrt_c_api_gpu_plugin.so"

/* What a library keeps memory for. This decides whether leaving the same block again is a leak. */
enum purpose {
    OWN_USE,       /* the library alone decides how much it keeps */
    HANDLES,       /* it keeps some for each handle or plan, which the caller must destroy */
    COMMUNICATORS, /* the same, but one communicator has many equal buffers */
};

struct builtin {
    struct gt_rule rule;
    enum purpose purpose;
    bool is_rmm_pool;
    const char *const *modules;   /* the library's own binaries */
    const char *const *functions; /* for a library that is compiled into another binary */
    bool (*asked_for)(const struct gt_stack *stack); /* where those two cannot tell */
};

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; patterns && *patterns; patterns++) {
        if (gt_wildcard_matches(*patterns, text))
            return true;
    }
    return false;
}

/* The number of innermost frames among which a pool's own frames are looked for. */
static size_t pool_depth(const struct gt_stack *stack)
{
    size_t depth = 0;
    for (size_t calls = 0; depth < stack->frames.count && calls < POOL_DEPTH; depth++) {
        const struct gt_frame *const frame = &stack->frames.items[depth];
        calls += frame->owner == GT_OWNER_USER && !frame->is_inlined;
    }
    return depth;
}

/* A stripped CuPy has only module names: its pool in memory.so calls CUDA through runtime.so. */
static bool stripped_cupy_asked(const struct gt_stack *stack)
{
    for (size_t i = pool_depth(stack); i--;) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (!frame->function &&
            GT_MATCHES(frame->module_path, "*/cupy/cuda/memory.*", "*/cupy/cuda/pinned_memory.*"))
            return true;
    }
    return false;
}

/* cupy.fft keeps its latest plans, and each takes a work area from CuPy's pool. */
static bool cupy_plan_cache_asked(const struct gt_stack *stack)
{
    bool is_for_plan = false;
    for (size_t i = 0; i < stack->user; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (frame->is_python)
            return is_for_plan && GT_MATCHES(frame->file, "*/cupy/fft/_fft.py");
        is_for_plan |= GT_MATCHES(frame->module_path, "*/cupy/cuda/cufft.*");
    }
    return false;
}

/* The frame of XLA's plugin that called CUDA, or NULL if something else called it. */
static const struct gt_frame *xla_caller(const struct gt_stack *stack)
{
    if (!GT_MATCHES(stack->library, XLA_PLUGINS))
        return NULL;
    GT_EACH(frame, &stack->frames) {
        if (GT_MATCHES(frame->module, XLA_PLUGINS))
            return frame;
    }
    return NULL;
}

/* Without function names, XLA's pool cannot be told from the rest of XLA. */
static bool stripped_xla_asked(const struct gt_stack *stack)
{
    const struct gt_frame *const caller = xla_caller(stack);
    return caller && !caller->function;
}

/* With XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async each array is a block, and it is the program's. */
static bool xla_asked_for_itself(const struct gt_stack *stack)
{
    const struct gt_frame *const caller = xla_caller(stack);
    return caller && !GT_MATCHES(caller->function, "*GpuCudaMallocAsyncAllocator::AllocateRaw*");
}

/* The debug information may give an inlined function no scope, but it does give its file. */
static bool inlined_cub_asked(const struct gt_stack *stack)
{
    for (size_t i = pool_depth(stack); i--;) {
        if (GT_MATCHES(stack->frames.items[i].file, "*cub/util_allocator.cuh"))
            return true;
    }
    return false;
}

/* numba queues its frees and does them ten at a time, and it drops the last queue at exit. */
static bool numba_asked(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->is_python)
            return GT_MATCHES(frame->file, "*numba/cuda/cudadrv/driver.py");
    }
    return false;
}

/* CUPTI allocates in the middle of the program's own CUDA calls, on the program's thread. */
static bool cupti_asked(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (GT_MATCHES(frame->module, "libcupti[.-]*"))
            return true;
        if (!frame->is_in_cuda_core)
            break;
    }
    return false;
}

#define POOL(library) .rule = { .name = (library), .types = KEPT_TYPES, .is_pool = true }
#define KEEPS(library, what_for) \
    .rule = { .name = (library), .types = KEPT_TYPES }, .purpose = (what_for)

/* The stars after "cub::" and the like allow for inline namespaces, which hold version numbers. */
static const struct builtin builtins[] = {
    { POOL("PyTorch"), .modules = PATTERNS("libc10_cuda.so*"),
      .functions = PATTERNS("*c10::cuda::CUDACachingAllocator::*", "*CachingHostAllocator*::*") },
    { POOL("XLA"), .asked_for = stripped_xla_asked,
      .functions = PATTERNS("tsl::BFCAllocator::Extend*", "tensorflow::BFCAllocator::Extend*") },
    { POOL("CuPy"), .asked_for = stripped_cupy_asked,
      .functions = PATTERNS("*cupy_4cuda_6memory_*SingleDeviceMemoryPool*",
                            "*cupy_4cuda_13pinned_memory_*Pool*") },
    { POOL("RMM"), .is_rmm_pool = true,
      .functions =
          PATTERNS("*rmm::*pool_memory_resource::*", "*rmm::*pool_memory_resource_impl::*") },
    { POOL("RMM"),
      .functions = PATTERNS("*rmm::*arena_memory_resource::*", "*rmm::*global_arena::*",
                            "*rmm::*fixed_size_memory_resource::*",
                            "*rmm::*fixed_size_memory_resource_impl::*") },
    { POOL("CUB"), .asked_for = inlined_cub_asked,
      .functions = PATTERNS("*cub::*CachingDeviceAllocator::DeviceAllocate") },
    { POOL("Thrust"), .functions = PATTERNS("*thrust::*mr::*pool_resource::do_allocate*") },
    { KEEPS("CUPTI", OWN_USE), .asked_for = cupti_asked },
    { KEEPS("cuBLAS", HANDLES), .modules = PATTERNS("libcublas*"),
      .functions =
          PATTERNS("cublasCreate*", "cublasLtCreate*", "at::cuda::getCurrentCUDABlas*Handle*",
                   "at::cuda::getCUDABlasLtWorkspace") },
    { KEEPS("cuDNN", HANDLES), .modules = PATTERNS("libcudnn*"),
      .functions = PATTERNS("cudnnCreate") },
    { KEEPS("cuFFT", HANDLES), .modules = PATTERNS("libcufft*"), .asked_for = cupy_plan_cache_asked,
      .functions = PATTERNS("cufftCreate", "cufftPlan*", "cufftMakePlan*", "cufftXtMakePlanMany") },
    { KEEPS("cuSOLVER", HANDLES), .modules = PATTERNS("libcusolver*"),
      .functions = PATTERNS("cusolver??Create") },
    { KEEPS("cuSPARSE", HANDLES), .modules = PATTERNS("libcusparse*"),
      .functions = PATTERNS("cusparseCreate", "cusparseLtInit") },
    { KEEPS("cuRAND", HANDLES), .modules = PATTERNS("libcurand*"),
      .functions = PATTERNS("curandCreateGenerator", "curandGenerate*") },
    { KEEPS("NCCL", COMMUNICATORS), .modules = PATTERNS("libnccl.*", "libnccl-*"),
      .functions = PATTERNS("ncclCommInit*") },
    { KEEPS("XLA", OWN_USE), .asked_for = xla_asked_for_itself },
    { KEEPS("numba", OWN_USE), .asked_for = numba_asked },
};

/* Whether the user's code got to CUDA through one of these functions. */
static bool is_from_call(const struct gt_stack *stack, const char *const *functions)
{
    for (size_t i = 0; i < stack->user; i++) {
        if (matches_any(functions, stack->frames.items[i].function))
            return true;
    }
    return false;
}

static bool has_function_of(const struct builtin *builtin, const struct gt_stack *stack)
{
    const size_t depth = builtin->rule.is_pool ? pool_depth(stack) : stack->user;
    for (size_t i = 0; builtin->functions && i < depth; i++) {
        if (matches_any(builtin->functions, gt_qualified_name(stack->frames.items[i].function)))
            return true;
    }
    return false;
}

static bool has_asked(const struct builtin *builtin, const struct gt_stack *stack)
{
    return matches_any(builtin->modules, stack->library) ||
           (builtin->asked_for && builtin->asked_for(stack)) || has_function_of(builtin, stack);
}

/*
 * The pool that took a block of RMM's pool to divide it further. Only names of functions count,
 * since CuPy's modules are on the stack also when they hand each array straight to RMM.
 */
static const struct builtin *find_inner_pool(const struct gt_stack *stack)
{
    for (size_t i = 0; i < GT_COUNT_OF(builtins); i++) {
        if (builtins[i].rule.is_pool && !builtins[i].is_rmm_pool &&
            has_function_of(&builtins[i], stack))
            return &builtins[i];
    }
    return NULL;
}

/* The first of the pools, or else of the other libraries, that asked for the memory. */
static const struct builtin *find_asker(const struct gt_stack *stack, bool among_pools)
{
    /* These calls hand the memory over to their caller. */
    if (is_from_call(stack, PATTERNS("ncclMemAlloc", "cufftXtMalloc", "cublasAlloc")))
        return NULL;
    for (size_t i = 0; i < GT_COUNT_OF(builtins); i++) {
        if (builtins[i].rule.is_pool == among_pools && has_asked(&builtins[i], stack))
            return &builtins[i];
    }
    return NULL;
}

const struct gt_rule *gt_builtin_pool_of(const struct gt_stack *stack, bool is_from_rmm)
{
    const struct builtin *const pool =
        is_from_rmm ? find_inner_pool(stack) : find_asker(stack, true);
    return pool ? &pool->rule : NULL;
}

static const struct builtin *owner_of(const struct gt_finding *finding)
{
    /* A tensor comes from a pool, but it is the program's. */
    const struct builtin *const pool = finding->is_from_rmm ? find_inner_pool(finding->stack)
                                       : finding->kind == GT_TENSOR
                                           ? NULL
                                           : find_asker(finding->stack, true);
    if (pool)
        return pool;
    /* A call that only CUPTI saw has CUPTI's callback on top of its stack, whoever made it. */
    struct gt_stack asked = *finding->stack;
    while (finding->is_unhooked && asked.user &&
           GT_MATCHES(asked.frames.items[0].module, "libcupti[.-]*")) {
        asked.frames.items++;
        asked.frames.count--;
        asked.user--;
    }
    return find_asker(&asked, false);
}

/*
 * PyTorch, JAX and CuPy make handles and plans for themselves, and keep them in caches of a bounded
 * size. Many equal ones can come from one line of the user's, and they outlive their threads.
 */
static bool is_cached_by_framework(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (GT_MATCHES(frame->module, "libtorch_cuda*", XLA_PLUGINS) ||
            GT_MATCHES(frame->module_path, "*/jax_cuda*_plugin/*", "*/jaxlib/cuda/*",
                       "*/cupy/cuda/device.*", "*/cupy/cuda/cufft.*"))
            return true;
        /* CuPy's bindings only pass a call on, whoever made it. */
        if (frame->owner != GT_OWNER_CUDA && !GT_MATCHES(frame->module_path, "*/cupy_backends/*"))
            break;
    }
    return false;
}

/*
 * One communicator has an equal buffer for each channel and peer, so a repeated block proves
 * nothing. A line has made several communicators only if every one of its blocks is repeated.
 * Threads that have ended prove nothing either, since NCCL starts its own to set a communicator up.
 */
static bool repeats_whole_communicator(const struct gt_finding *finding,
                                       const gt_findings *findings)
{
    if (!finding->is_repeated || !is_from_call(finding->stack, PATTERNS("ncclCommInit*")))
        return false;
    GT_EACH(other, findings) {
        if ((*other)->stack->site == finding->stack->site && (*other)->type == finding->type &&
            gt_kind_is_memory((*other)->kind) && !(*other)->is_repeated)
            return false;
    }
    return true;
}

/* Whether the program keeps making handles, where it should have reused or destroyed them. */
static bool is_made_again_and_again(const struct builtin *owner, const struct gt_finding *finding,
                                    const gt_findings *findings)
{
    if (owner->purpose == COMMUNICATORS)
        return repeats_whole_communicator(finding, findings);
    return owner->purpose == HANDLES && (finding->is_repeated || finding->is_left_by_threads) &&
           !is_cached_by_framework(finding->stack);
}

void gt_builtin_rules_apply(const gt_findings *findings)
{
    GT_EACH(each, findings) {
        struct gt_finding *const finding = *each;
        const struct builtin *const owner =
            KEPT_TYPES >> finding->type & 1 ? owner_of(finding) : NULL;
        if (owner && !is_made_again_and_again(owner, finding, findings))
            finding->suppressor = &owner->rule;
    }
}
