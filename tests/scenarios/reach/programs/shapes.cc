/* Ways to keep a block or to lose it, which mean the same for blocks from malloc. */
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <thread>
#include <unordered_map>
#include <vector>

#include "tests/scenarios/reach/programs/cases.h"

struct holder {
    long before[4];
    void *block;
};

void *g_cache, *g_last, *g_table[8];
char *g_middle;
holder *g_holder, *g_dangling[40], *g_large_dangling, *g_array, *g_aligned;
thread_local void *t_scratch;

namespace app
{
std::vector<void *> *vector;
std::map<int, void *> *map;
std::unordered_map<int, std::shared_ptr<holder>> *table;
std::list<void *> *list;
std::deque<void *> *deque;
std::function<void *()> *closure;

NOINLINE void *workspace()
{
    static void *instance = block(3);
    return instance;
}
} // namespace app

NOINLINE static void globals()
{
    g_cache = block(1);
    block(2);
    app::workspace();
    t_scratch = block(4);
    g_table[2] = block(5);
    g_table[6] = block(6);
}

NOINLINE static void overwritten()
{
    for (int i = 0; i < 4; i++)
        g_last = block(10);
}

NOINLINE static void containers()
{
    using namespace app;
    vector = new std::vector<void *>;
    map = new std::map<int, void *>;
    table = new std::unordered_map<int, std::shared_ptr<holder>>;
    list = new std::list<void *>;
    deque = new std::deque<void *>;
    for (int i = 0; i < 50; i++) {
        vector->push_back(block(20));
        (*map)[i] = block(21);
        (*table)[i] = std::make_shared<holder>(holder{ {}, block(22) });
        list->push_back(block(23));
        deque->push_back(block(24));
    }
    closure = new std::function<void *()>([kept = holder{ {}, block(25) }] { return kept.block; });
    (*map)[-1] = block(26);
    map->erase(-1);
}

/* These fill a thread's cache of free chunks, then a fast bin, and then an ordinary bin. */
NOINLINE static void freed_holders()
{
    for (holder *&each : g_dangling)
        publish(each = new holder{ {}, block(30) });
    g_large_dangling = new holder[100]();
    g_large_dangling[50].block = block(31);
    publish(g_large_dangling);
    publish(new long[1000]); /* so that the large one does not join the top chunk */
    for (holder *each : g_dangling)
        delete each;
    delete[] g_large_dangling;
}

NOINLINE static void lost_holder()
{
    publish(new holder{ {}, block(40) });
}

NOINLINE static void middle()
{
    g_middle = static_cast<char *>(block(50)) + 256;
}

struct first_base {
    virtual ~first_base() = default;
    void *block = nullptr;
};
struct second_base {
    virtual ~second_base() = default;
};
struct derived : first_base, second_base {
};
second_base *g_second_base;
first_base *g_counted_array;
long *g_inner_field;

NOINLINE static void inner_pointers()
{
    derived *const object = new derived;
    object->block = block(60);
    g_second_base = object;
    g_counted_array = new first_base[3];
    g_counted_array[1].block = block(61);
    g_inner_field = &(new holder{ {}, block(62) })->before[2];
}

NOINLINE static void large_holders()
{
    g_array = new holder[100000]();
    g_array[99999].block = block(70);
    g_aligned = static_cast<holder *>(aligned_alloc(4096, 8 << 20));
    g_aligned->block = block(71);
}

static void other_arena()
{
    std::thread([] {
        g_holder = new holder{ {}, block(80) };
        block(81);
        freed_holders();
    }).join();
}

/* A random graph of objects of many sizes, of which some are then cut off, freed or emptied. */
struct vertex {
    vertex *edges[2];
    void *block;
};
vertex *g_graph[6];

NOINLINE static void random_graph()
{
    std::minstd_rand random(atoi(getenv("SEED")));
    std::vector<vertex *> all;
    const auto any = [&]() -> vertex *& { return all[random() % all.size()]; };
    for (size_t kib = 100; kib < 400; kib++) {
        const size_t extra_bytes = random() % 50 ? random() % (random() % 4 ? 100 : 3000) : 200000;
        all.push_back(static_cast<vertex *>(calloc(1, sizeof(vertex) + extra_bytes)));
        all.back()->block = block(kib);
        if (random() % 3)
            continue;
        vertex *&victim = any();
        if (random() % 2)
            release(victim->block);
        publish(victim);
        free(victim);
        victim = all.back();
        all.pop_back();
    }
    for (vertex *each : all) {
        for (vertex *&edge : each->edges)
            edge = random() % 4 ? any() : nullptr;
    }
    for (vertex *&root : g_graph)
        root = any();
    for (size_t i = 0; i < all.size(); i += 12) {
        publish(all[i]);
        free(all[i]);
    }
}

int main(int, char **argv)
{
    return run_cases({ CASE(globals), CASE(overwritten), CASE(containers), CASE(freed_holders),
                       CASE(lost_holder), CASE(middle), CASE(inner_pointers), CASE(large_holders),
                       CASE(other_arena), CASE(random_graph) },
                     argv + 1);
}
