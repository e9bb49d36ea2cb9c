#include "decoder/analysis/reachability.h"

#include "decoder/base/text.h"

/* A retention is added up whenever it has this many entries, so that it stays short. */
#define UNSORTED_PATHS 4096

struct gt_standing gt_standing_joined(struct gt_standing a, struct gt_standing b)
{
    if (gt_reachability_of(a) != gt_reachability_of(b) || !a.reach || !b.reach)
        return (struct gt_standing){ 0 };
    /* Any doubt would do, but the choice must not depend on the order of the blocks. */
    if (a.reach != b.reach)
        return a.reach < b.reach ? a : b;
    return !b.suspect || (a.suspect && strcmp(a.suspect, b.suspect) < 0) ? a : b;
}

/*
 * Compilers add to the symbol of a static variable, as in "cache.0" and "cache.lto_priv.0". A
 * variable with no symbol is named by its file and its offset, as in "libapp.so+0x4010".
 */
static const char *variable_name(const char *root)
{
    const char *name = root;
    if (!strstr(root, "+0x"))
        name = gt_demangled(gt_keep(root, *root == '.' ? SIZE_MAX : strcspn(root, ".@")));
    return gt_replaced(gt_replaced(name, "(anonymous namespace)::", ""), "[abi:cxx11]", "");
}

struct building {
    struct gt_reach_table table;
    const struct gt_census *census;
    struct gt_table by_block; /* the weightiest sighting of each live block */
    struct gt_table names;    /* by the address of a root's symbol */
};

static const char *name_of(struct building *building, const char *root)
{
    const char **const name = (const char **)gt_table_slot(&building->names, (uintptr_t)root);
    if (!*name)
        *name = variable_name(root);
    return *name;
}

static void add_block(struct building *building, struct gt_table *by_group,
                      const struct gt_group *group, uint64_t bytes,
                      const struct gt_sighting *sighting)
{
    const char *const name = name_of(building, sighting->root);
    const struct gt_standing standing = { sighting->reach,
                                          sighting->reach != GT_REACHABLE && *name ? name : NULL };
    struct gt_portions *const portions =
        gt_table_ensure(by_group, (uintptr_t)group, sizeof *portions);
    struct gt_portion *const portion = &portions->of[gt_reachability_of(standing)];
    const struct gt_amount amount = { bytes, 1 };
    portion->standing =
        portion->amount.blocks ? gt_standing_joined(portion->standing, standing) : standing;
    portion->address = GT_MAX(portion->address, sighting->address);
    gt_amount_add(&portion->amount, amount);
    if (standing.reach != GT_REACHABLE)
        return;
    struct gt_retention *const retention = &portion->retention;
    retention->occasion = GT_ON_C_EXIT;
    retention->time_ns = building->census->time_ns;
    GT_PUSH(&retention->paths,
            (struct gt_path_total){
                .path = name, .form = gt_keep("", 0), .largest_bytes = bytes, .amount = amount });
    if (retention->paths.count % UNSORTED_PATHS == 0)
        gt_retention_sort(retention);
}

static void take_pointee(void *context, const struct gt_pointee *pointee)
{
    struct building *const building = context;
    const struct gt_sighting *const sighting =
        gt_sighting_at(&building->census->sightings, pointee->group->event_kind, pointee->address);
    if (!pointee->block) {
        if (sighting)
            add_block(building, &building->table.swept, pointee->group, pointee->bytes, sighting);
        return;
    }
    if (pointee->block->seq > building->census->seq)
        return;
    /* Virtual memory is not lost while it has a handle or a mapping that the search left out. */
    static const struct gt_sighting unsought = { .root = "", .reach = GT_DOUBT_NOT_SOUGHT };
    const struct gt_sighting *const said =
        sighting || building->census->is_partial ? sighting : &unsought;
    const uintptr_t key = (uintptr_t)pointee->block;
    if (said && gt_sighting_outweighs(said, gt_table_get(&building->by_block, key)))
        *gt_table_slot(&building->by_block, key) = (void *)said;
}

struct gt_reach_table gt_reach_table_build(const struct gt_model *model)
{
    const struct gt_census *const census = &model->censuses[GT_CENSUS_OF_C];
    if (!census->has_ended)
        return (struct gt_reach_table){
            .otherwise = model->censuses[GT_CENSUS_UNDER_WAY].occasion == GT_ON_C_EXIT
                             ? GT_DOUBT_CUT_SHORT
                             : 0
        };
    struct building building = {
        .table.otherwise = census->is_partial ? GT_DOUBT_CUT_SHORT : GT_DOUBT_NOT_SOUGHT,
        .census = census,
    };
    gt_model_visit_pointees(model, take_pointee, &building);
    GT_EACH_ENTRY(entry, &building.by_block) {
        const struct gt_block *const block = (const struct gt_block *)entry->key;
        add_block(&building, &building.table.live, block->group, block->bytes, entry->value);
    }
    gt_table_clear(&building.by_block, NULL);
    gt_table_clear(&building.names, NULL);
    return building.table;
}

static void release_portions(void *value)
{
    struct gt_portions *const portions = value;
    gt_retention_release(&portions->of[GT_IS_REACHABLE].retention);
    free(portions);
}

void gt_reach_table_release(struct gt_reach_table *table)
{
    gt_table_clear(&table->live, release_portions);
    gt_table_clear(&table->swept, release_portions);
}

struct gt_portions gt_reach_divide(const struct gt_reach_table *table, const struct gt_group *group,
                                   bool is_swept, struct gt_amount amount)
{
    const struct gt_portions *const found =
        gt_table_get(is_swept ? &table->swept : &table->live, (uintptr_t)group);
    struct gt_portions portions = found ? *found : (struct gt_portions){ 0 };
    for (int i = GT_IS_LOST; i <= GT_IS_REACHABLE; i++)
        portions.of[i].amount = gt_amount_take(&amount, portions.of[i].amount);
    struct gt_portion *const unknown = &portions.of[GT_IS_UNKNOWN];
    if (!unknown->amount.blocks)
        unknown->standing.reach = table->otherwise;
    unknown->amount = amount;
    return portions;
}
