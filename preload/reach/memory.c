/* Finds which memory may be read, and reads it. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/reach/scan.h"
#include "trace/write/clock.h"

/* A range of more than this is read past the cache, which is for the heap's small chunks. */
#define MAX_CACHED_BYTES (4UL * GT_LINE_BYTES)

/* process_vm_readv would do as well, but a seccomp filter may kill the process for calling it. */
bool gt_scan_open_memory(struct gt_scan *scan)
{
    scan->memory_fd = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    scan->is_cut_short |= scan->memory_fd < 0;
    return scan->memory_fd >= 0;
}

bool gt_scan_has_time(struct gt_scan *scan)
{
    scan->is_cut_short |= gt_clock_now_ns() > scan->deadline_ns;
    return !scan->is_cut_short;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* A device's file may map memory that moves, or is slow or harmful to read. */
static bool is_plain_file(const char *path)
{
    if (starts_with(path, "/dev/"))
        return starts_with(path, "/dev/zero") || starts_with(path, "/dev/shm/");
    const char *const extension = strrchr(path, '.');
    return *path == '/' && !starts_with(path, "/sys/") && !starts_with(path, "/proc/") &&
           !starts_with(path, "/dmabuf") && !(extension && starts_with(extension, ".live"));
}

/* Neighbours are joined, since madvise and mlock divide the heap into several mappings. */
static void add_mapping(struct gt_scan *scan, struct gt_mapping mapping)
{
    struct gt_mapping *const last =
        scan->mappings.count ? &scan->mappings.items[scan->mappings.count - 1] : NULL;
    if (last && last->bounds.high > mapping.bounds.low)
        scan->has_torn_heap = true; /* the list changed while it was being read */
    else if (last && last->bounds.high == mapping.bounds.low && last->is_anonymous &&
             mapping.is_anonymous)
        last->bounds.high = mapping.bounds.high;
    else
        GT_APPEND(scan, &scan->mappings, mapping);
}

static void take_line(struct gt_scan *scan, char *line)
{
    char *rest;
    struct gt_mapping mapping = { .bounds.low = strtoul(line, &rest, 16) };
    mapping.bounds.high = strtoul(rest + 1, &rest, 16);
    char access[5];
    int path_offset = 0;
    if (sscanf(rest, " %4s %*s %*s %*s %n", access, &path_offset) < 1 || !path_offset)
        return;
    char *const path = rest + path_offset;
    path[strcspn(path, "\n")] = '\0';
    /* The loader has no path for the program itself, and may have only a relative one. */
    GT_FOR(image, &scan->images) {
        if (image->bounds.low == mapping.bounds.low)
            snprintf(image->path, sizeof image->path, "%s", path);
    }
    mapping.is_anonymous = !*path || !strcmp(path, "[heap]") || starts_with(path, "[anon:");
    mapping.is_main_stack = !strcmp(path, "[stack]");
    if (access[0] == 'r' && (mapping.is_anonymous || mapping.is_main_stack ||
                             (access[1] == 'w' && is_plain_file(path))))
        add_mapping(scan, mapping);
}

void gt_scan_read_mappings(struct gt_scan *scan)
{
    memset(scan->cached_lines, 0, sizeof scan->cached_lines);
    scan->mappings.count = 0;
    FILE *const maps = fopen("/proc/thread-self/maps", "rce");
    if (!maps) {
        scan->is_cut_short = true;
        return;
    }
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps))
        take_line(scan, line);
    fclose(maps);
}

static const uintptr_t *cached(struct gt_scan *scan, uintptr_t address)
{
    const uintptr_t line = address / GT_LINE_BYTES;
    const size_t slot = line % GT_CACHE_LINES;
    if (scan->cached_lines[slot] != line + 1) {
        scan->cached_lines[slot] = 0;
        if (!gt_scan_has_time(scan) ||
            !gt_read_at(scan->memory_fd, scan->cache[slot], GT_LINE_BYTES, line * GT_LINE_BYTES))
            return NULL;
        scan->cached_lines[slot] = line + 1;
    }
    return &scan->cache[slot][address % GT_LINE_BYTES / GT_WORD_BYTES];
}

uintptr_t gt_scan_word(struct gt_scan *scan, uintptr_t address)
{
    const uintptr_t *const word = cached(scan, address);
    return word ? *word : 0;
}

const uintptr_t *gt_scan_words(struct gt_scan *scan, struct gt_bounds bounds, size_t *count)
{
    size_t size_bytes = bounds.high - bounds.low;
    const bool is_bulk = size_bytes > MAX_CACHED_BYTES;
    const size_t max_bytes = is_bulk ? GT_BULK_BYTES : GT_LINE_BYTES - bounds.low % GT_LINE_BYTES;
    size_bytes = size_bytes < max_bytes ? size_bytes : max_bytes;
    *count = size_bytes / GT_WORD_BYTES;
    if (!is_bulk)
        return cached(scan, bounds.low);
    return gt_scan_has_time(scan) && gt_read_at(scan->memory_fd, scan->bulk, size_bytes, bounds.low)
               ? scan->bulk
               : NULL;
}
