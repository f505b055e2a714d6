/* analyze/policies/own/own.h - policies that users bring as files. */
#ifndef ANALYZE_POLICIES_OWN_OWN_H
#define ANALYZE_POLICIES_OWN_OWN_H

#include "analyze/policies/policy.h"
#include "common/base/diag.h"

/* Each returns a policy that lasts until the program ends, or NULL with diag filled. */

/* Tells a shared object from a schedule by content. */
const struct policy_ops *own_policy_load(const char *path, struct diag *diag);

/* A shared object written against pact/policy.h. */
const struct policy_ops *plugin_load(const char *path, struct diag *diag);

const struct policy_ops *scheduled_load(const char *path, struct diag *diag);

#endif
