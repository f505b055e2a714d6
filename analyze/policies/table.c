/* analyze/policies/table.c - every built-in policy. */
#include "analyze/policies/policy.h"

extern const struct policy_ops topk_policy, first_touch_policy, pact_builtin_policy, tierce_policy,
    hemem_policy, memtis_policy, tpp_policy, numa_balancing_policy, nomad_policy, colloid_policy,
    hybridtier_policy, arms_policy, damon_policy, soar_policy, interleave_policy, lru_policy,
    static_policy, belady_policy, optimal_policy;

const struct policy_ops *const policies[] = {
    &topk_policy,   &first_touch_policy, &pact_builtin_policy, &tierce_policy,
    &hemem_policy,  &memtis_policy,      &tpp_policy,          &numa_balancing_policy,
    &nomad_policy,  &colloid_policy,     &hybridtier_policy,   &arms_policy,
    &damon_policy,  &soar_policy,        &interleave_policy,   &lru_policy,
    &static_policy, &belady_policy,      &optimal_policy,      NULL,
};
