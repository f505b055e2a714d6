/* common/stats/student.h - how many standard errors a 95% interval spans each way. */
#ifndef COMMON_STATS_STUDENT_H
#define COMMON_STATS_STUDENT_H

#include <stddef.h>

#define NORMAL_95 1.959964

/* Student's t for at least one degree of freedom, to within 0.5%; a few are rounded down. */
static inline double student_95(double freedom)
{
    static const double exact[] = { 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365 };

    if (freedom < 8)
        return exact[(size_t)freedom - 1];
    return NORMAL_95 + 2.372 / freedom + 2.823 / (freedom * freedom);
}

#endif
