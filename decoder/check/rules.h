/* rules: suppressions, both the user's and the built-in ones. */
#pragma once

#include "decoder/check/policy.h"

enum gt_pattern_kind {
    GT_ANY_FRAMES, /* ... */
    GT_FUNCTION,   /* fun: */
    GT_OBJECT,     /* obj: */
    GT_SOURCE,     /* src: */
};

struct gt_pattern {
    enum gt_pattern_kind kind;
    const char *text; /* with * and ? */
    unsigned line;    /* 0 for any */
};

struct gt_rule {
    const char *name;
    uint32_t types;       /* bits by enum gt_finding_type */
    uint32_t spared;      /* bits by enum gt_reachability, of the leaks that it does not cover */
    const char *anywhere; /* LeakSanitizer's form: matches any function, file or module */
    GT_LIST(struct gt_pattern) frames; /* Valgrind's form */
    bool is_pool;
};

/* Adds a file's rules. If the file has a mistake, it adds none, and the error names the line. */
bool gt_rules_read(gt_rules *rules, const char *path, struct gt_error *error);
void gt_rules_release(gt_rules *rules);

/* Sets the suppressor of each finding that a rule covers. */
void gt_rules_apply(const struct gt_policy *policy, const gt_findings *findings);

/* builtin_rules.c: sets the suppressor of each finding that a library keeps on purpose. */
void gt_builtin_rules_apply(const gt_findings *findings);

/* The rule of the pool that asked CUDA, or RMM's pool, for memory at this stack. May be NULL. */
const struct gt_rule *gt_builtin_pool_of(const struct gt_stack *stack, bool is_from_rmm);
