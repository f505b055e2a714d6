/* analyze/policies/table.c - every built-in policy. */
#include "analyze/policies/policy.h"

extern const struct policy_ops first_touch_policy, topk_policy;
extern const struct policy_ops optimal_policy, static_policy;

const struct policy_ops *const policies[] = {
    &topk_policy,
    &first_touch_policy,
    &static_policy,
    &optimal_policy,
    NULL,
};
