#include "analyze/policies/parts/dice.h"

#include <math.h>

/* With the tail from here on, the last layer ends at the curve's peak. */
#define TAIL 7.69711747013104972

void dice_init(struct dice *dice, uint32_t seed)
{
    const double area = (TAIL + 1) * exp(-TAIL);
    double *widths = dice->widths;

    *dice = (struct dice){ .state = seed, .widths = { TAIL + 1, TAIL } };
    for (uint32_t layer = 1; layer + 1 < NR_LAYERS; layer++)
        widths[layer + 1] = -log(exp(-widths[layer]) + area / widths[layer]);
}

double dice_tail(struct dice *dice)
{
    return TAIL - log(dice_fraction(dice_bits(dice)));
}

bool dice_is_under_curve(struct dice *dice, uint32_t layer, double x)
{
    const double bottom = exp(-dice->widths[layer]), top = exp(-dice->widths[layer + 1]);

    return bottom + dice_fraction(dice_bits(dice)) * (top - bottom) < exp(-x);
}
