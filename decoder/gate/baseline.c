#include "decoder/gate/baseline.h"

#include <errno.h>
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/gate/names.h"

struct gt_baseline {
    struct gt_table allowed; /* a fingerprint's kept text to an amount */
};

/* Users commit fingerprints, so this must never change. */
static uint64_t fold_in(uint64_t hash, uint64_t other_hash)
{
    return gt_mix(0, hash ^ other_hash);
}

const char *gt_finding_fingerprint(const struct gt_finding *finding)
{
    uint64_t hash = fold_in(gt_hash_text(gt_finding_type_word(finding->type)),
                            gt_hash_text(gt_kind_word(finding->kind)));
    GT_EACH(frame, &finding->stack->frames) {
        const char *const name = frame->symbol ? gt_lasting_name(frame) : frame->module;
        if (frame->owner != GT_OWNER_USER || !name)
            continue;
        hash = fold_in(hash, gt_hash_text(name));
        /* Every script has a <module>, and every model a forward. */
        if (frame->is_python && frame->file)
            hash = fold_in(hash, gt_hash_text(basename(frame->file)));
    }
    return gt_keepf("%016" PRIx64, hash);
}

static struct gt_amount add_to(struct gt_table *table, const char *fingerprint,
                               struct gt_amount amount)
{
    struct gt_amount *const sum = gt_table_ensure(table, (uintptr_t)fingerprint, sizeof *sum);
    gt_amount_add(sum, amount);
    return *sum;
}

/* Each suite of a test run is judged alone, so a site gets the most that any one of them had. */
static void allow(struct gt_baseline *baseline, const char *path, json_t *report)
{
    json_t *const findings = json_object_get(report, "findings"), *finding;
    if (!json_is_array(findings))
        gt_die("%s: no findings in it; make a baseline with 'gputrace leaks --format json'", path);
    struct gt_table sums = { 0 };
    size_t i;
    json_array_foreach(findings, i, finding) {
        const char *fingerprint;
        json_int_t bytes, blocks;
        json_error_t error;
        if (json_unpack_ex(finding, &error, 0, "{ss sI sI}", "fingerprint", &fingerprint, "bytes",
                           &bytes, "blocks", &blocks))
            gt_die("%s: finding %zu: %s", path, i + 1, error.text);
        if (bytes < 0 || blocks < 0)
            gt_die("%s: finding %zu: a negative amount", path, i + 1);
        fingerprint = gt_keep(fingerprint, SIZE_MAX);
        const struct gt_amount sum =
            add_to(&sums, fingerprint, (struct gt_amount){ (uint64_t)bytes, (uint64_t)blocks });
        struct gt_amount *const allowed =
            gt_table_ensure(&baseline->allowed, (uintptr_t)fingerprint, sizeof *allowed);
        allowed->bytes = GT_MAX(allowed->bytes, sum.bytes);
        allowed->blocks = GT_MAX(allowed->blocks, sum.blocks);
    }
    gt_table_clear(&sums, free);
}

struct gt_baseline *gt_baseline_read(const char *path)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        gt_die("%s: %s", path, strerror(errno));
    (void)!fscanf(file, "\xef\xbb\xbf"); /* editors add a byte-order mark, which JSON forbids */
    json_error_t error;
    json_t *const root = json_loadf(file, 0, &error);
    fclose(file);
    if (!root)
        gt_die("%s:%d: not a JSON report in UTF-8: %s", path, error.line, error.text);
    json_t *const tests = json_object_get(root, "tests"), *test;
    struct gt_baseline *const baseline = GT_NEW(struct gt_baseline);
    size_t i;
    json_array_foreach(tests, i, test)
        allow(baseline, path, test);
    if (!json_array_size(tests))
        allow(baseline, path, root);
    json_decref(root);
    return baseline;
}

void gt_baseline_excuse(const struct gt_baseline *baseline, const gt_findings *findings)
{
    if (!baseline)
        return;
    /* Two lines of one function have one fingerprint, and share its allowance. */
    struct gt_table found = { 0 };
    GT_EACH(finding, findings)
        add_to(&found, gt_finding_fingerprint(*finding), (*finding)->amount);
    GT_EACH(finding, findings) {
        const uintptr_t key = (uintptr_t)gt_finding_fingerprint(*finding);
        const struct gt_amount *const allowed = gt_table_get(&baseline->allowed, key);
        const struct gt_amount *const now = gt_table_get(&found, key);
        if (allowed && now && now->bytes <= allowed->bytes && now->blocks <= allowed->blocks)
            (*finding)->excuse = "in the baseline";
    }
    gt_table_clear(&found, free);
}
