#include "analyze/sim/score.h"

#include <glib.h>
#include <math.h>

#define NORMAL_95 1.959964
/* Student's t at 21 degrees of freedom, which the 31 overlapping differences are worth. */
#define STUDENT_95 2.079614

static double sum_of(const double *blocks)
{
    double sum = 0;

    for (size_t block = 0; block < NR_BLOCKS; block++)
        sum += blocks[block];
    return sum;
}

double score_weight(const struct score *score)
{
    return sum_of(score->total);
}

static double variance_of_share(const struct score *score, double share, double total)
{
    double squares = 0;

    for (size_t block = 1; block < NR_BLOCKS; block++) {
        const double step = (score->fast[block] - share * score->total[block]) -
                            (score->fast[block - 1] - share * score->total[block - 1]);

        squares += step * step;
    }
    return squares / (2 * (NR_BLOCKS - 1)) * NR_BLOCKS / (total * total);
}

struct estimate score_share(const struct score *score)
{
    const double total = score_weight(score);

    if (total <= 0)
        return (struct estimate){ NAN, NAN, NAN };

    const double share = sum_of(score->fast) / total;
    const double spread = share * (1 - share);
    const double by_blocks = STUDENT_95 * STUDENT_95 * variance_of_share(score, share, total);
    /* Wilson's z^2 / n. */
    const double k = MAX(NORMAL_95 * NORMAL_95 * score->squares / (total * total),
                         spread > 0 ? by_blocks / spread : 0);
    const double centre = (share + k / 2) / (1 + k);
    const double half = sqrt(k * spread + k * k / 4) / (1 + k);

    return (struct estimate){ share, CLAMP(centre - half, 0, share),
                              CLAMP(centre + half, share, 1) };
}
