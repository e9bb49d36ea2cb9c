#include "decoder/output/retention.h"

#include "decoder/base/text.h"
#include "trace/format/python.h"

static const char *amount_text(struct gt_amount amount, const char *noun)
{
    return gt_keepf("%s in %s", gt_size_text(amount.bytes), gt_count_text(amount.blocks, noun));
}

static const char *form_text(const struct gt_path_total *total)
{
    return !*total->form ? ""
                         : gt_keepf(" (%s%s)", total->has_other_forms ? "up to " : "", total->form);
}

void gt_retention_print(FILE *out, const struct gt_retention *retention, const char *noun,
                        size_t max_paths, const char *indent)
{
    const struct gt_style style = gt_style_for(out);
    struct gt_amount rest = { 0 };
    size_t shown = 0;
    GT_EACH(total, &retention->paths) {
        /* A line that stands for one path would be no shorter than that path's own. */
        if (shown >= max_paths && retention->paths.count > max_paths + 1) {
            gt_amount_add(&rest, total->amount);
            continue;
        }
        fprintf(out, "%s%s held by %s%s%s%s\n", indent, amount_text(total->amount, noun),
                style.bold, gt_printable(total->path), style.plain, gt_printable(form_text(total)));
        shown++;
    }
    if (shown < retention->paths.count)
        fprintf(out, "%s%s held by %s\n", indent, amount_text(rest, noun),
                gt_count_text(retention->paths.count - shown, "other path"));
    if (retention->unexplained.blocks)
        fprintf(out, "%s%s not explained: %s\n", indent, amount_text(retention->unexplained, noun),
                retention->is_partial ? "the search for holders was incomplete"
                                      : "no Python object was found that refers to them");
}

const char *gt_retention_advice(const struct gt_retention *retention)
{
    static const struct {
        const char *part, *advice;
    } cures[] = {
        { GT_PATH_GARBAGE, "only a reference cycle keeps these; break it with a weakref, or call "
                           "gc.collect() now and then" },
        { GT_PATH_TRACEBACK, "a stored exception keeps every variable of the functions that it "
                             "passed through; store str(error), or error.with_traceback(None)" },
        { GT_PATH_GRAPH, "a tensor that needs gradients keeps all that it was computed from; store "
                         ".item() or .detach(), or compute it under torch.no_grad()" },
        { GT_PATH_CACHE, "give that lru_cache a smaller maxsize, or cache results on the CPU" },
    };
    if (!retention->paths.count || retention->occasion == GT_ON_C_EXIT)
        return NULL;
    const struct gt_path_total *const first = retention->paths.items;
    const char *const items = strstr(first->path, "[*]");
    const size_t length = items ? (size_t)(items - first->path) : strlen(first->path);
    uint64_t bytes = 0; /* of all the paths through the same container */
    GT_EACH(total, &retention->paths)
        bytes += strncmp(total->path, first->path, length + 1) ? 0 : total->amount.bytes;
    if (bytes <= gt_retention_total(retention).bytes / 2)
        return NULL;
    for (size_t i = 0; i < GT_COUNT_OF(cures); i++) {
        if (strstr(first->path, cures[i].part))
            return cures[i].advice;
    }
    return items ? gt_keepf("%.*s keeps them; drop its old items, or store them on the CPU",
                            (int)length, first->path)
                 : NULL;
}

const char *gt_retention_moment_text(const struct gt_retention *retention)
{
    return retention->occasion == GT_ON_FAILURE ? "when memory ran out"
           : retention->occasion == GT_ON_PYTHON_EXIT || retention->occasion == GT_ON_C_EXIT
               ? "at exit"
               : gt_keepf("after %s", gt_duration_text(retention->time_ns));
}

static json_int_t clamped(uint64_t number)
{
    return (json_int_t)GT_MIN(number, INT64_MAX);
}

/* A form is a dtype and a shape, as in "float32[8, 512]". */
static json_t *path_json(const struct gt_path_total *total)
{
    json_t *const json =
        json_pack("{so sI sI}", "path", gt_json_text(total->path), "bytes",
                  clamped(total->amount.bytes), "blocks", clamped(total->amount.blocks));
    char *at = strchr(total->form, '[');
    if (!at)
        return json;
    json_object_set_new(json, "dtype", gt_json_text(gt_keep(total->form, at - total->form)));
    json_t *const shape = json_array();
    while (at[0] && at[0] != ']' && at[1] != ']')
        json_array_append_new(shape, json_integer(strtoll(at + 1, &at, 10)));
    json_object_set_new(json, "shape", shape);
    json_object_set_new(json, "has_other_shapes", json_boolean(total->has_other_forms));
    return json;
}

json_t *gt_retention_json(const struct gt_retention *retention)
{
    static const char *const occasions[] = {
        [GT_ON_REQUEST] = "request",  [GT_ON_FAILURE] = "failure", [GT_ON_DOUBLING] = "doubling",
        [GT_ON_PYTHON_EXIT] = "exit", [GT_ON_C_EXIT] = "exit",
    };
    json_t *const holders = json_array();
    GT_EACH(total, &retention->paths)
        json_array_append_new(holders, path_json(total));
    json_t *const census =
        !retention->occasion
            ? NULL
            : json_pack("{ss sI sb sI sI}", "occasion",
                        retention->occasion < GT_COUNT_OF(occasions)
                            ? occasions[retention->occasion]
                            : "other",
                        "time_ns", clamped(retention->time_ns), "complete", !retention->is_partial,
                        "unexplained_bytes", clamped(retention->unexplained.bytes),
                        "unexplained_blocks", clamped(retention->unexplained.blocks));
    return json_pack("{so so*}", "holders", holders, "holders_census", census);
}
