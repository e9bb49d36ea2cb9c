/*
 * common: what the GPU check's programs share.
 *
 * A program runs the scenarios named on its command line, and tells the check what it did in lines
 * of the form "WORD field...". A scenario that CUDA refuses says "broken", and the next one runs.
 */
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

constexpr size_t KIB = 1024, MIB = 1024 * KIB;

inline void check(int result, const char *call)
{
    if (result)
        throw std::runtime_error("error " + std::to_string(result) + " from " + call);
}

/* As PyTorch and NCCL do it. No libcuda.so is then needed for linking. */
inline void *driver_function(const char *name)
{
    void *function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableLegacyStream),
          name);
    check(!function, name);
    return function;
}

#define CHECK(call) check(call, #call)
#define DRIVER(name) reinterpret_cast<decltype(&name)>(driver_function(#name))

static const char *current_scenario;

/* A call whose memory is never released. Keep each use on one line, which the report must name. */
#define PLANT(kind, bytes, call) \
    (CHECK(call), printf("planted %s %s %zu %d\n", current_scenario, kind, size_t(bytes), __LINE__))

struct scenario {
    const char *name;
    void (*run)();
};

inline int run_scenarios(const std::vector<scenario> &scenarios, int argc, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        current_scenario = argv[i];
        try {
            auto found = scenarios.begin();
            while (found != scenarios.end() && strcmp(found->name, argv[i]))
                ++found;
            if (found == scenarios.end())
                throw std::runtime_error("no such scenario");
            found->run();
            printf("done %s\n", argv[i]);
        } catch (const std::exception &error) {
            printf("broken %s %s\n", argv[i], error.what());
            cudaGetLastError();
        }
    }
    current_scenario = "exit";
    return 0;
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    return stream;
}

inline void begin_capture(cudaStream_t stream)
{
    CHECK(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

inline CUgraphExec end_capture(cudaStream_t stream)
{
    CUgraph graph;
    CUgraphExec executable;
    CHECK(DRIVER(cuStreamEndCapture)(stream, &graph));
    CHECK(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
    CHECK(DRIVER(cuGraphDestroy)(graph));
    return executable;
}

inline CUmemAllocationProp on_first_device()
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    return properties;
}
