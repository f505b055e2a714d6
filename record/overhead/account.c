#include "record/overhead/account.h"

#include "common/base/clock.h"

static const char *const activity_names[NR_RECORDER_ACTIVITIES] = {
    "setup",    "samples", "scans",    "idle_scans", "snapshots",
    "counters", "writing", "watching", "names",
};

void account_charge(struct account *account, enum recorder_activity activity, uint64_t scan_ns)
{
    const uint64_t spent = clock_spent() - account->thread_ns;

    account->ns[activity] += spent - (scan_ns - account->ns[ACTIVITY_SCANS]);
    account->ns[ACTIVITY_SCANS] = scan_ns;
    account->thread_ns += spent;
    account->total_ns += spent;
}

void account_add(struct account *account, enum recorder_activity activity, uint64_t ns)
{
    account->ns[activity] += ns;
    account->total_ns += ns;
}

json_t *account_to_json(const struct account *account)
{
    json_t *values = json_object();

    for (size_t i = 0; i < NR_RECORDER_ACTIVITIES; i++)
        json_object_set_new(values, activity_names[i], json_integer((json_int_t)account->ns[i]));
    return values;
}
