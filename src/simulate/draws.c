/* Runs a recipe over one block of rows. */
#include <math.h>

#include "base/random.h"
#include "simulate/recipe.h"

/* Box and Muller's pairs. `out` has room for an even count. */
static void draw_standard_normals(fl_random *random, size_t count, double *out) {
    for (size_t i = 0; i < count; i += 2) {
        double radius = sqrt(-2 * log(fl_random_share(random)));
        double angle = M_PI * fl_random_signed(random);
        out[i] = radius * cos(angle);
        out[i + 1] = radius * sin(angle);
    }
}

/* Parameters that make no sense give NaN. */
static void draw(const fl_recipe_stage *stage, fl_random *random, double *const *slots, size_t count,
                 double *out) {
    const double *first = slots[stage->arguments[0]];
    const double *second = slots[stage->arguments[stage->argument_count - 1]];
    if (stage->kind == FL_NORMAL) {
        draw_standard_normals(random, count, out);
        for (size_t i = 0; i < count; i++)
            out[i] = second[i] < 0 ? NAN : first[i] + second[i] * out[i];
    } else if (stage->kind == FL_UNIFORM) {
        for (size_t i = 0; i < count; i++) {
            double share = fl_random_share(random);
            out[i] = second[i] < first[i] ? NAN : first[i] + (second[i] - first[i]) * share;
        }
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = slots[stage->arguments[fl_random_below(random, stage->argument_count)]][i];
    }
}

void fl_run_recipe(const fl_recipe *recipe, uint64_t seed, int64_t first, size_t count, double *const *slots,
                   double *scratch) {
    for (size_t i = 0; i < count; i++)
        slots[0][i] = (double)(first + (int64_t)i);
    for (size_t i = 0; i < recipe->stage_count; i++) {
        const fl_recipe_stage *stage = &recipe->stages[i];
        fl_random random = {.seed = seed,
                            .purpose = FL_FOR_SIMULATION,
                            .stream = stage->stream,
                            .block = (uint64_t)first / FL_RANDOM_WORDS};
        if (stage->kind == FL_COMPUTE)
            fl_program_run(&stage->program, (const double *const *)slots, count, scratch, slots[i + 1]);
        else
            draw(stage, &random, slots, count, slots[i + 1]);
    }
}
