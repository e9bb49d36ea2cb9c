/* Executable graphs, and the cache of device memory behind their allocations. */
#include "graph.h"

struct exec {
    struct object object;
    uint32_t graph_id;
    cuuint64_t flags;
    struct step *steps; /* with child graphs laid out in line */
    size_t step_count;
};

static struct cache {
    uint64_t used_bytes, used_high_bytes, reserved_bytes, reserved_high_bytes;
} caches[SIM_MAX_DEVICES];

/* With null `steps`, only counts. */
static size_t flatten(const struct graph *graph, struct step *steps, size_t count)
{
    for (const struct node *node = graph->first; node; node = node->sibling) {
        if (steps)
            steps[count] = node->step;
        count++;
        if (node->child)
            count = flatten(node->child, steps, count);
    }
    return count;
}

static struct step *take_steps(const struct graph *graph, size_t *count)
{
    struct step *const steps = must_alloc(flatten(graph, NULL, 0) * sizeof *steps);
    *count = flatten(graph, steps, 0);
    for (size_t i = 0; i < *count; i++)
        if (steps[i].memory)
            steps[i].memory->references++;
    return steps;
}

static void drop_steps(struct step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        graph_memory_drop(steps[i].memory);
    free(steps);
}

static bool is_instantiated(const struct graph *graph)
{
    for (const struct exec *exec = object_first(EXEC); exec; exec = object_next(exec))
        if (exec->graph_id == graph->object.id)
            return true;
    return false;
}

ENTRY(cuGraphInstantiateWithFlags, 11040, IN_CONTEXT, phGraphExec, hGraph, flags)
{
    const struct graph *const graph = object_find(GRAPH, hGraph);
    if (!phGraphExec || !graph)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph->has_memory_nodes && is_instantiated(graph))
        return CUDA_ERROR_NOT_SUPPORTED;

    struct exec *const exec = object_new(EXEC, NULL, sizeof *exec);
    exec->graph_id = graph->object.id;
    exec->flags = flags;
    exec->steps = take_steps(graph, &exec->step_count);
    *phGraphExec = (CUgraphExec)exec;
    return CUDA_SUCCESS;
}

ENTRY(cuGraphInstantiate_v2, 11000, IN_CONTEXT, phGraphExec, hGraph, phErrorNode, logBuffer,
      bufferSize)
{
    return cuGraphInstantiateWithFlags_body(phGraphExec, hGraph, 0);
}
ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2, 10000, IN_CONTEXT, phGraphExec, hGraph,
      phErrorNode, logBuffer, bufferSize);

ENTRY_PTSZ(cuGraphInstantiateWithParams, 12000, IN_CONTEXT, phGraphExec, hGraph, instantiateParams)
{
    if (!instantiateParams)
        return CUDA_ERROR_INVALID_VALUE;
    const CUresult result =
        cuGraphInstantiateWithFlags_body(phGraphExec, hGraph, instantiateParams->flags);
    instantiateParams->hErrNode_out = NULL;
    instantiateParams->result_out =
        result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}

ENTRY(cuGraphExecGetFlags, 12000, PLAIN, hGraphExec, flags)
{
    const struct exec *const exec = object_find(EXEC, hGraphExec);
    if (!exec || !flags)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = exec->flags & ~(cuuint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return CUDA_SUCCESS;
}

ENTRY(cuGraphExecDestroy, 10000, PLAIN, hGraphExec)
{
    struct exec *const exec = object_find(EXEC, hGraphExec);
    if (!exec)
        return CUDA_ERROR_INVALID_VALUE;
    drop_steps(exec->steps, exec->step_count);
    object_free(exec);
    return CUDA_SUCCESS;
}

static CUgraphExecUpdateResult compare(const struct exec *exec, const struct step *steps,
                                       size_t count)
{
    if (count != exec->step_count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < count; i++)
        if (steps[i].type != exec->steps[i].type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

ENTRY(cuGraphExecUpdate, 10020, PLAIN, hGraphExec, hGraph, hErrorNode_out, updateResult_out)
{
    struct exec *const exec = object_find(EXEC, hGraphExec);
    const struct graph *const graph = object_find(GRAPH, hGraph);
    if (!exec || !graph || !updateResult_out)
        return CUDA_ERROR_INVALID_VALUE;
    if (hErrorNode_out)
        *hErrorNode_out = NULL;

    size_t count;
    struct step *const steps = take_steps(graph, &count);
    *updateResult_out = compare(exec, steps, count);
    if (*updateResult_out != CU_GRAPH_EXEC_UPDATE_SUCCESS) {
        drop_steps(steps, count);
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    drop_steps(exec->steps, count);
    exec->steps = steps;
    exec->graph_id = graph->object.id;
    return CUDA_SUCCESS;
}

ENTRY(cuGraphExecUpdate_v2, 12000, PLAIN, hGraphExec, hGraph, resultInfo)
{
    if (!resultInfo)
        return CUDA_ERROR_INVALID_VALUE;
    resultInfo->errorFromNode = NULL;
    return cuGraphExecUpdate_body(hGraphExec, hGraph, &resultInfo->errorNode, &resultInfo->result);
}

static void release_block(struct block *block)
{
    caches[block->device].used_bytes -= block->bytes;
    graph_memory_drop(block->source);
}

static void allocate(struct graph_memory *memory)
{
    struct cache *const cache = &caches[memory->device];
    cache->used_bytes += memory->bytes;
    if (cache->used_high_bytes < cache->used_bytes)
        cache->used_high_bytes = cache->used_bytes;
    memory->references++;
    block_add((struct block){ .address = memory->address,
                              .bytes = memory->bytes,
                              .kind = BLOCK_GRAPH,
                              .device = memory->device,
                              .counted = true,
                              .source = memory,
                              .release = release_block });
}

static CUresult reserve(int device, uint64_t bytes)
{
    struct cache *const cache = &caches[device];
    const uint64_t needed = round_up(bytes, SIM_POOL_CHUNK_BYTES);
    if (needed <= cache->reserved_bytes)
        return CUDA_SUCCESS;
    if (device_charge(device, needed - cache->reserved_bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    cache->reserved_bytes = needed;
    if (cache->reserved_high_bytes < needed)
        cache->reserved_high_bytes = needed;
    return CUDA_SUCCESS;
}

static bool allocates_before(const struct exec *exec, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (exec->steps[i].memory == exec->steps[index].memory)
            return true;
    return false;
}

/* Does everything that can fail, so that a failed launch allocates and frees nothing. */
static CUresult prepare(const struct exec *exec, int device)
{
    const bool auto_free = exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    uint64_t growth_bytes[SIM_MAX_DEVICES] = { 0 };
    CUresult result = CUDA_SUCCESS;

    for (size_t i = 0; !result && i < exec->step_count; i++) {
        const struct step *const step = &exec->steps[i];
        const struct graph_memory *const memory = step->memory;
        if (!memory) {
            result = step->function ? kernel_load(step->function, device) : CUDA_SUCCESS;
            continue;
        }
        const bool live = block_at(memory->address);
        uint64_t *const growth = &growth_bytes[memory->device];
        if (step->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
            if (!live && !allocates_before(exec, i))
                return CUDA_ERROR_INVALID_VALUE;
            *growth -= memory->bytes;
        } else if (!live) {
            *growth += memory->bytes;
            result = reserve(memory->device, caches[memory->device].used_bytes + *growth);
        } else if (!auto_free) {
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return result;
}

static void run_step(const struct exec *exec, const struct step *step, const struct queue *queue)
{
    if (step->memory) {
        struct block *const block = block_at(step->memory->address);
        if (block)
            block_remove(block, SIM_FREE);
        if (step->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
            allocate(step->memory);
    } else if (step->work.kind != SIM_WORK_NONE) {
        struct sim_work work = step->work;
        work.graph_id = exec->object.id;
        work.graph_node_id = (uint64_t)exec->object.id << 32 | step->node_id;
        work_run(queue, work);
    }
}

static CUresult open_for_graph(CUgraphExec handle, CUstream stream, struct queue *queue)
{
    if (!object_find(EXEC, handle))
        return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = queue_open(stream, queue);
    return result ? result : capture_forbid(queue);
}

ENTRY_PTSZ(cuGraphLaunch, 10000, COMMON, hGraph, hStream)
{
    const struct exec *const exec = (struct exec *)hGraph;
    struct queue queue;
    CUresult result = open_for_graph(hGraph, hStream, &queue);
    if (!result)
        result = prepare(exec, queue.context->device);
    if (result)
        return result;

    ledger_add(SIM_LAUNCH, queue.context->device, (uintptr_t)exec, 0);
    for (size_t i = 0; i < exec->step_count; i++)
        run_step(exec, &exec->steps[i], &queue);
    return CUDA_SUCCESS;
}

ENTRY_PTSZ(cuGraphUpload, 11010, PLAIN, hGraph, hStream)
{
    struct queue queue;
    return open_for_graph(hGraph, hStream, &queue);
}

ENTRY(cuDeviceGraphMemTrim, 11040, PLAIN, device)
{
    if (!device_exists(device))
        return CUDA_ERROR_INVALID_DEVICE;
    struct cache *const cache = &caches[device];
    const uint64_t kept = round_up(cache->used_bytes, SIM_POOL_CHUNK_BYTES);
    device_refund(device, cache->reserved_bytes - kept);
    cache->reserved_bytes = kept;
    return CUDA_SUCCESS;
}

ENTRY(cuDeviceGetGraphMemAttribute, 11040, PLAIN, device, attr, value)
{
    if (!device_exists(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!value || attr > CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH)
        return CUDA_ERROR_INVALID_VALUE;
    const uint64_t sizes[] = {
        [CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT] = caches[device].used_bytes,
        [CU_GRAPH_MEM_ATTR_USED_MEM_HIGH] = caches[device].used_high_bytes,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT] = caches[device].reserved_bytes,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH] = caches[device].reserved_high_bytes,
    };
    *(cuuint64_t *)value = sizes[attr];
    return CUDA_SUCCESS;
}
