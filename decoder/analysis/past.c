#include "decoder/analysis/past.h"

#include "decoder/model/floors.h"

#define PLACES (1 + GT_MAX_DEVICES) /* the first is the host, or an unknown device */

/* From one period on, a group has this floor. */
struct floor_step {
    size_t group;
    struct gt_amount floor;
};

struct walk {
    const struct gt_past *past;
    uint64_t end_ns;
    uint64_t peak_ns, failure_ns; /* UINT64_MAX if there is none to show */
    size_t place_count;
    bool has_highs;
    struct gt_curve highs; /* of all the places together */

    GT_LIST(struct floor_step) steps[GT_MAX_PERIODS];
    size_t periods_begun;
    struct gt_amount *floors, *shown; /* by group */
    uint64_t floor_bytes, short_lived_bytes;
    struct gt_past_state state;
};

static void add_place(struct walk *walk, enum gt_tier tier, int device)
{
    const struct gt_model *const model = walk->past->model;
    const bool is_first = !walk->place_count++;
    uint64_t peak_ns = (tier >= GT_HOST_TIER ? model->host : model->unknown_device).peak_time_ns;
    walk->has_highs = device >= 0 && (is_first || walk->has_highs);
    if (device >= 0) {
        const struct gt_device *const own = model->devices[device];
        const bool is_tensors = tier == GT_TENSOR_TIER;
        struct gt_curve curve = is_tensors ? own->tensors.allocated_curve : own->curve;
        gt_curve_extend(&curve, model->time_ns,
                        is_tensors ? own->tensors.allocated_bytes : own->live_bytes);
        walk->highs.shift = curve.shift;
        for (size_t i = 0; i < GT_CURVE_POINTS; i++)
            walk->highs.most[i] += curve.most[i];
        peak_ns = is_tensors ? own->tensors.peak_time_ns : own->peak_time_ns;
    }
    walk->peak_ns = is_first ? peak_ns : GT_MAX(walk->peak_ns, peak_ns);
}

static void read_groups(struct walk *walk)
{
    const struct gt_past *const past = walk->past;
    const size_t period_count = gt_period_count(past->model);
    bool has_place[PLACES] = { false };
    for (size_t i = 0; i < past->groups.count; i++) {
        const struct gt_group *const group = past->groups.items[i];
        const int device = group->tier >= GT_HOST_TIER ? GT_NO_DEVICE : group->device;
        if (!has_place[1 + device])
            add_place(walk, group->tier, device);
        has_place[1 + device] = true;

        struct gt_amount floors[GT_MAX_PERIODS + 1], last = { 0 };
        gt_floors_read(past->model, group, floors);
        for (size_t period = 0; period < period_count; last = floors[period++]) {
            if (floors[period].bytes != last.bytes || floors[period].blocks != last.blocks)
                GT_PUSH(&walk->steps[period], (struct floor_step){ i, floors[period] });
        }
    }
}

/* Brings the floors up to this time, and returns when they may next change. */
static uint64_t advance_floors(struct walk *walk, uint64_t time_ns)
{
    const struct gt_model *const model = walk->past->model;
    for (; walk->periods_begun < gt_period_count(model); walk->periods_begun++) {
        if (model->periods.start_ns[walk->periods_begun] > time_ns)
            return model->periods.start_ns[walk->periods_begun];
        GT_EACH(step, &walk->steps[walk->periods_begun]) {
            walk->floor_bytes += step->floor.bytes - walk->floors[step->group].bytes;
            walk->floors[step->group] = step->floor;
        }
    }
    return UINT64_MAX;
}

static uint64_t high_at(const struct walk *walk, uint64_t time_ns)
{
    const size_t i = GT_MIN(time_ns >> walk->highs.shift, GT_CURVE_POINTS - 1);
    /* The peak has an exact time, so the interval that contains it must not rise to it early. */
    if (time_ns < walk->peak_ns && i == walk->peak_ns >> walk->highs.shift)
        return i ? walk->highs.most[i - 1] : 0;
    return walk->highs.most[i];
}

static void change(struct walk *walk, const struct gt_group *group, struct gt_amount from,
                   struct gt_amount to)
{
    if (from.bytes != to.bytes || from.blocks != to.blocks)
        GT_PUSH(
            &walk->state.changes,
            (struct gt_past_change){ group, { to.bytes - from.bytes, to.blocks - from.blocks } });
}

static void show(struct walk *walk, uint64_t time_ns, enum gt_past_source source)
{
    const struct gt_past *const past = walk->past;
    const uint64_t high_bytes = walk->has_highs ? high_at(walk, time_ns) : walk->floor_bytes;
    /* Floors ignore a pause with no work, in which the program may have released everything. */
    const bool floors_fit = walk->floor_bytes <= high_bytes;
    walk->state.changes.count = 0;
    for (size_t i = 0; i < past->groups.count; i++) {
        const struct gt_group *const group = past->groups.items[i];
        const struct gt_amount amount =
            source == GT_PAST_PEAK      ? gt_group_at(past->model, group, GT_AT_PEAK)
            : source == GT_PAST_FAILURE ? gt_group_at(past->model, group, GT_AT_FAILURE)
            : source == GT_PAST_END     ? gt_group_at_end(past->model, group)
            : floors_fit                ? walk->floors[i]
                                        : (struct gt_amount){ 0 };
        change(walk, group, walk->shown[i], amount);
        walk->shown[i] = amount;
    }
    const uint64_t short_lived_bytes =
        source == GT_PAST_FLOORS ? high_bytes - (floors_fit ? walk->floor_bytes : 0) : 0;
    change(walk, NULL, (struct gt_amount){ walk->short_lived_bytes, 0 },
           (struct gt_amount){ short_lived_bytes, 0 });
    walk->short_lived_bytes = short_lived_bytes;
    walk->state.time_ns = time_ns;
    walk->state.source = source;
    if (walk->state.changes.count || source != GT_PAST_FLOORS)
        past->visit(past->context, &walk->state);
}

/* Shows the states at this time, and returns the next time at which there may be one. */
static uint64_t show_time(struct walk *walk, uint64_t time_ns)
{
    uint64_t next_ns = GT_MIN(advance_floors(walk, time_ns), walk->end_ns);
    if (time_ns == walk->peak_ns)
        show(walk, time_ns, GT_PAST_PEAK);
    if (time_ns == walk->failure_ns)
        show(walk, time_ns, GT_PAST_FAILURE);
    if (time_ns == walk->peak_ns || time_ns == walk->failure_ns || time_ns == walk->end_ns)
        return time_ns + 1;
    show(walk, time_ns, GT_PAST_FLOORS);
    const uint64_t interval = time_ns >> walk->highs.shift;
    if (walk->has_highs && interval < GT_CURVE_POINTS - 1)
        next_ns = GT_MIN(next_ns, (interval + 1) << walk->highs.shift);
    if (walk->peak_ns > time_ns)
        next_ns = GT_MIN(next_ns, walk->peak_ns);
    return walk->failure_ns > time_ns ? GT_MIN(next_ns, walk->failure_ns) : next_ns;
}

bool gt_past_trace(const struct gt_past *past)
{
    const struct gt_model *const model = past->model;
    const uint64_t last_ns = GT_MIN(model->time_ns, INT64_MAX);
    const uint64_t end_ns =
        model->has_python_ended ? GT_MIN(model->python_end_ns, last_ns) : last_ns;
    struct walk walk = {
        .past = past,
        .end_ns = end_ns,
        .peak_ns = UINT64_MAX,
        .failure_ns = model->failure.calls ? GT_MIN(model->failure.event.time, end_ns) : UINT64_MAX,
        .floors = gt_checked(calloc(past->groups.count + 1, sizeof *walk.floors)),
        .shown = gt_checked(calloc(past->groups.count + 1, sizeof *walk.shown)),
    };
    read_groups(&walk);
    for (uint64_t time_ns = 0; time_ns <= end_ns;)
        time_ns = show_time(&walk, time_ns);
    show(&walk, end_ns, GT_PAST_END);

    for (size_t i = 0; i < GT_MAX_PERIODS; i++)
        free(walk.steps[i].items);
    free(walk.state.changes.items);
    free(walk.floors);
    free(walk.shown);
    return walk.place_count <= 1;
}
