#include "replay/measure/ratio.h"

#include <math.h>

#include "common/stats/student.h"

struct ratio ratio_of_pairs(const double *costs, const double *base, size_t count)
{
    const double n = (double)count;
    double mean = 0, squares = 0;

    for (size_t i = 0; i < count; i++)
        mean += log(costs[i] / base[i]) / n;
    for (size_t i = 0; i < count; i++)
        squares += pow(log(costs[i] / base[i]) - mean, 2);

    const double half = student_95(n - 1) * sqrt(squares / (n - 1) / n);

    return (struct ratio){ expm1(mean), expm1(mean - half), expm1(mean + half) };
}
