#include "optimize/drivers/step_history.h"

#include <float.h>

enum { FIRST_WINDOW = 64, FIRST_WINDOW_OF_EPOCHS = 8, PATIENCE = 4096, GROWTH_STEPS = 16 };
static const double ROUNDING = 4 * DBL_EPSILON, NOISE = 1e-13, SLOWEST_DECAY = 1e-6, NET_SHARE = 0.1;

fl_step_history fl_history_create(fl_search *search) {
    return (fl_step_history){.search = search,
                             .window = {.lowest_value = INFINITY},
                             .former_window = {.longest_move = INFINITY, .lowest_value = INFINITY},
                             .window_end =
                                 search->settings->options.batch ? FIRST_WINDOW_OF_EPOCHS : FIRST_WINDOW,
                             .window_start = fl_duplicate(&search->arena, search->now.point, search->size)};
}

void fl_history_add(fl_step_history *w) {
    const fl_search *search = w->search;
    double length = 0;
    double slope = 0;
    bool is_still = true;
    bool is_noise = true;
    for (size_t i = 0; i < search->size; i++) {
        double move = search->now.point[i] - search->trial.point[i];
        length = fl_larger(fabs(move), length);
        slope += move * search->now.gradient[i];
        is_still &= fabs(move) <= ROUNDING * fabs(search->now.point[i]);
        is_noise &= fabs(move) <= NOISE * fabs(search->now.point[i]);
    }
    w->still_steps = is_still ? w->still_steps + 1 : 0;
    w->rising_steps = search->now.value > search->trial.value ? w->rising_steps + 1 : 0;
    w->window.longest_move = fl_larger(length, w->window.longest_move);
    w->window.path_length += length;
    w->window.lowest_value = -fl_larger(-search->now.value, -w->window.lowest_value);
    if (is_noise)
        return;
    if (search->steps != w->last_move_step + 1)
        w->move_count = w->overshoots = 0;
    w->last_move_step = search->steps;
    w->lengths[w->move_count++ % FL_HISTORY_STEPS] = length;
    w->overshoots = w->overshoots << 1 | (slope > 0);
}

bool fl_history_finds_cycle(fl_step_history *w) {
    const fl_search *search = w->search;
    if (search->steps < w->window_end)
        return false;
    double growth = w->window.longest_move / w->former_window.longest_move;
    double net = fl_largest_gap(search->now.point, w->window_start, search->size);
    double gain = w->former_window.lowest_value - w->window.lowest_value;
    bool shrinks = growth < 1 - SLOWEST_DECAY * fmin((double)search->steps, PATIENCE);
    /* Oscillations that grow get time to show whether they grow without end. */
    bool grows = growth > 1 + SLOWEST_DECAY && !search->settings->options.batch && search->steps < PATIENCE;
    bool gains = gain > NOISE * fabs(w->window.lowest_value) && search->steps < 64 * PATIENCE;
    bool returns = net < NET_SHARE * w->window.path_length;
    w->former_window = w->window;
    w->window = (fl_window){.lowest_value = INFINITY};
    w->window_end *= 2;
    fl_copy(w->window_start, search->now.point, search->size);
    return returns && !shrinks && !grows && !gains;
}

double fl_history_growth(const fl_step_history *w) {
    if (w->move_count < 2)
        return 0;
    /* The longest of each half, since moves under momentum swell and fade. */
    int64_t half = w->move_count / 2 < GROWTH_STEPS ? w->move_count / 2 : GROWTH_STEPS;
    double longest[2] = {0};
    for (int64_t age = 0; age < 2 * half; age++) {
        double length = w->lengths[(w->move_count - 1 - age) % FL_HISTORY_STEPS];
        longest[age / half] = fl_larger(length, longest[age / half]);
    }
    return pow(longest[0] / longest[1], 1 / (double)half);
}

bool fl_history_overshoots(const fl_step_history *w) {
    int64_t remembered = w->move_count < FL_HISTORY_STEPS ? w->move_count : FL_HISTORY_STEPS;
    return 4 * (int64_t)__builtin_popcount(w->overshoots) > remembered;
}
