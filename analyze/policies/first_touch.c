/* analyze/policies/first_touch.c - what Linux does without tiering. */
#include "analyze/policies/policy.h"

const struct policy_ops first_touch_policy = {
    .name = "first-touch",
    .summary = "A new page is fast while there is room, and never moves.",
    .never_promotes = true,
};
