/* analyze/policies/table.c - every built-in policy. */
#include "analyze/policies/policy.h"

extern const struct policy_ops first_touch_policy, topk_policy;
extern const struct policy_ops tpp_policy, numa_balancing_policy, nomad_policy, damon_policy;
extern const struct policy_ops soar_policy, interleave_policy, lru_policy, belady_policy;
extern const struct policy_ops pact_policy, tierce_policy, hemem_policy, memtis_policy;
extern const struct policy_ops colloid_policy, arms_policy, hybridtier_policy;

const struct policy_ops *const policies[] = {
    &topk_policy,    &first_touch_policy,    &pact_policy,
    &tierce_policy,  &hemem_policy,          &memtis_policy,
    &colloid_policy, &arms_policy,           &hybridtier_policy,
    &tpp_policy,     &numa_balancing_policy, &nomad_policy,
    &damon_policy,   &soar_policy,           &interleave_policy,
    &lru_policy,     &belady_policy,         NULL,
};
