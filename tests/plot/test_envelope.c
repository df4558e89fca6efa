#include <float.h>

#include "plot/scene/envelope.h"
#include "support/check.h"

enum { BINS = 64, MOST_KEPT = 2 * BINS, COUNT = 10000, PERIOD = 500 };

static bool has_x(const fl_point *points, size_t count, double x) {
    for (size_t i = 0; i < count; i++)
        if (points[i].x == x)
            return true;
    return false;
}

TEST(an_envelope_keeps_every_lone_peak_and_trough_in_any_order) {
    const size_t strides[] = {1, COUNT - 1, 3571}; /* rising, falling and scattered */
    for (size_t s = 0; s < FL_COUNT(strides); s++) {
        fl_arena arena = {0};
        fl_envelope *envelope = fl_envelope_create(&arena, BINS);
        for (size_t i = 0; i < COUNT; i++) {
            size_t place = i * strides[s] % COUNT;
            double height = (place % PERIOD == 7) - (place % PERIOD == 8);
            fl_envelope_add(envelope, (fl_point){.x = (double)place - 3000, .y = height});
        }
        fl_point kept[MOST_KEPT];
        size_t count = fl_envelope_points(envelope, kept);
        for (int start = -3000; start < COUNT - 3000; start += PERIOD)
            assert_true(has_x(kept, count, start + 7) && has_x(kept, count, start + 8));
        fl_arena_free(&arena);
    }
}

TEST(an_envelope_takes_places_of_any_size) {
    const double places[][3] = {{0, 1e-300, 2e-300}, {-DBL_MAX, 0, DBL_MAX}, {1e15, 1e15 + 1, 1e15 + 2}};
    for (size_t k = 0; k < FL_COUNT(places); k++) {
        fl_arena arena = {0};
        fl_envelope *envelope = fl_envelope_create(&arena, BINS);
        for (size_t i = 0; i < FL_COUNT(places[k]); i++)
            fl_envelope_add(envelope, (fl_point){.x = places[k][i]});
        fl_point kept[MOST_KEPT];
        size_t count = fl_envelope_points(envelope, kept);
        for (size_t i = 0; i < FL_COUNT(places[k]); i++)
            assert_true(has_x(kept, count, places[k][i]));
        fl_arena_free(&arena);
    }
}
