/*
 * cases: what the programs for the search share. A program runs the cases that its arguments name.
 * With PLAIN_MALLOC its blocks come from malloc, so that Valgrind can judge the same program.
 */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#define NOINLINE __attribute__((noinline))

#ifdef PLAIN_MALLOC
NOINLINE inline void *block_of(size_t bytes)
{
    return calloc(1, bytes);
}

inline void release(void *block)
{
    free(block);
}
#else
#include <cuda_runtime_api.h>

#define OK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), abort()) : (void)0)

NOINLINE inline void *block_of(size_t bytes)
{
    void *block;
    OK(cudaMalloc(&block, bytes));
    return block;
}

inline void release(void *block)
{
    cudaFree(block);
}
#endif

/* The tests know each block by its size. */
NOINLINE inline void *block(size_t kib)
{
    return block_of(kib << 10);
}

/* Keeps the compiler from leaving out the stores to an object that is never read. */
inline void publish(const volatile void *object)
{
    __asm__ volatile("" : : "r"(object) : "memory");
}

struct named_case {
    const char *name;
    void (*run)();
};
#define CASE(name) \
    named_case \
    { \
#name, name \
    }

inline int run_cases(std::initializer_list<named_case> cases, char **names)
{
    for (; *names; names++) {
        const named_case *found = cases.begin();
        while (found != cases.end() && strcmp(found->name, *names))
            found++;
        if (found == cases.end())
            return fprintf(stderr, "no case is named %s\n", *names), 2;
        found->run();
    }
    return 0;
}
