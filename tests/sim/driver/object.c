/* Handles point into one arena that is never unmapped, so any value can be checked safely. */
#include "driver.h"

#define ARENA_BYTES ((size_t)OBJECT_BYTES << 21)
#define FIRST_ID 13 /* leaves low numbers for the default streams */

static char *arena;
static size_t arena_used_bytes;
static uint32_t next_id = FIRST_ID;
static struct object *live[TYPE_COUNT], *spare[TYPE_COUNT];

static struct object *take_slot(enum type type)
{
    struct object *const reused = spare[type];
    if (reused) {
        spare[type] = reused->next;
        return reused;
    }
    if (!arena)
        arena = (char *)host_take(ARENA_BYTES);
    if (!arena || arena_used_bytes == ARENA_BYTES)
        die("out of handles");
    arena_used_bytes += OBJECT_BYTES;
    return (struct object *)(arena + arena_used_bytes - OBJECT_BYTES);
}

void *object_new(enum type type, struct context *owner, size_t bytes)
{
    if (bytes > OBJECT_BYTES)
        die("an object is larger than its slot");

    struct object *const object = take_slot(type);
    memset(object, 0, OBJECT_BYTES);
    *object = (struct object){ .type = type, .id = next_id++, .owner = owner, .next = live[type] };
    if (object->next)
        object->next->previous = object;
    live[type] = object;
    return object;
}

void *object_find(enum type type, const void *handle)
{
    const uintptr_t offset = (uintptr_t)handle - (uintptr_t)arena;
    if (offset >= arena_used_bytes || offset % OBJECT_BYTES)
        return NULL;
    struct object *const object = (struct object *)(arena + offset);
    return object->type == type ? object : NULL;
}

void object_free(void *pointer)
{
    struct object *const object = pointer;
    if (object->previous)
        object->previous->next = object->next;
    else
        live[object->type] = object->next;
    if (object->next)
        object->next->previous = object->previous;

    object->next = spare[object->type];
    spare[object->type] = object;
    object->type = 0;
}

void *object_first(enum type type)
{
    return live[type];
}

void *object_next(const void *object)
{
    return ((const struct object *)object)->next;
}

void objects_sweep(enum type type, const struct context *owner, void (*destroy)(void *))
{
    for (struct object *object = live[type], *next; object; object = next) {
        next = object->next;
        if (object->owner == owner)
            destroy(object);
    }
}
