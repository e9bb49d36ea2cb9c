#include "tests/unit/script.h"

#include "decoder/base/session.h"
#include "decoder/model/checkpoint/checkpoint.h"

struct gt_model *scripted;
static struct gt_session *session;

void start_script(void)
{
    session = gt_session_create(&(struct gt_handlers){ 0 });
    gt_session_enter(session);
    scripted = gt_model_create();
}

void end_script(void)
{
    gt_model_destroy(scripted);
    gt_session_destroy(session);
}

void feed_event(uint32_t result, struct gt_event event)
{
    event.time = scripted->time_ns + EVENT_NS;
    gt_model_apply(
        scripted, &(struct gt_item){ .seq = scripted->seq + 1, .event = &event, .result = result });
}

void feed_record(struct gt_record record)
{
    record.text = record.text ? record.text : "";
    record.text_bytes = record.text_bytes ? record.text_bytes : strlen(record.text);
    gt_model_apply(scripted, &(struct gt_item){ .seq = scripted->seq + 1, .record = &record });
}

static void apply_to(void *model, const struct gt_record *record)
{
    gt_model_apply(model, &(struct gt_item){ .seq = scripted->seq, .record = record });
}

void save_and_restore(void)
{
    struct gt_model *const restored = gt_model_create();
    gt_model_save(scripted, apply_to, restored);
    gt_model_destroy(scripted);
    scripted = restored;
}

void feed_alloc(uint32_t stack, uint64_t address, uint64_t size_bytes)
{
    FEED(GT_ALLOC, GT_DEVICE, .stack = stack, .address = address, .bytes = size_bytes);
}

void feed_free(uint64_t address)
{
    FEED(GT_FREE, GT_DEVICE, .address = address);
}

void feed_launches(size_t count)
{
    while (count--)
        FEED(GT_LAUNCH, GT_NO_KIND, .name = 0);
}

const struct gt_group *group_from(uint32_t stack)
{
    const struct gt_group *found = NULL;
    GT_EACH(group, &scripted->groups) {
        if ((*group)->stack != stack)
            continue;
        cr_assert_null(found, "stack %u has made more than one group", stack);
        found = *group;
    }
    cr_assert_not_null(found, "stack %u has made no group", stack);
    return found;
}
