#include "plot/scene/envelope.h"

#include <float.h>
#include <string.h>

typedef struct {
    fl_point low, high;
    bool is_used;
} bin;

/* A point belongs to bin floor(x * scale), modulo their number. The scale is a power of two, so when it falls
 * whole bins merge, and nothing is lost that a first pass at the new scale would have kept. */
struct fl_envelope {
    size_t bin_count;
    bin *bins, *spare;
    fl_extent extent;
    double scale;
};

fl_envelope *fl_envelope_create(fl_arena *arena, size_t bin_count) {
    fl_envelope *envelope = FL_NEW(arena, fl_envelope, 1);
    bin *bins = FL_NEW(arena, bin, 2 * bin_count);
    if (!envelope || !bins)
        return NULL;
    *envelope = (fl_envelope){bin_count, bins, bins + bin_count, FL_NO_EXTENT, ldexp(1, DBL_MAX_EXP - 1)};
    return envelope;
}

static void keep(fl_envelope *envelope, fl_point point) {
    uint64_t index = (uint64_t)(int64_t)floor(point.x * envelope->scale);
    bin *into = &envelope->bins[index & (envelope->bin_count - 1)];
    if (!into->is_used || point.y < into->low.y)
        into->low = point;
    if (!into->is_used || point.y > into->high.y)
        into->high = point;
    into->is_used = true;
}

/* The greatest scale at which no two bins of the extent share a place, and their numbers are exact. */
static double largest_scale(const fl_envelope *envelope) {
    fl_extent extent = envelope->extent;
    double half_width = extent.high / 2 - extent.low / 2;
    double size = fmax(fabs(extent.low), fabs(extent.high));
    return fmin((double)(envelope->bin_count - 2) / 2 / half_width, 1 / DBL_EPSILON / size);
}

static void widen(fl_envelope *envelope, double x) {
    fl_extend(&envelope->extent, x);
    double largest = largest_scale(envelope);
    if (envelope->scale <= largest)
        return;
    envelope->scale = ldexp(1, ilogb(largest));
    bin *old = envelope->bins;
    envelope->bins = memset(envelope->spare, 0, envelope->bin_count * sizeof *old);
    envelope->spare = old;
    for (const bin *each = old; each < old + envelope->bin_count; each++)
        if (each->is_used) {
            keep(envelope, each->low);
            keep(envelope, each->high);
        }
}

void fl_envelope_add(fl_envelope *envelope, fl_point point) {
    if (point.x < envelope->extent.low || point.x > envelope->extent.high)
        widen(envelope, point.x);
    keep(envelope, point);
}

size_t fl_envelope_bin_count(const fl_envelope *envelope) {
    return envelope->bin_count;
}

size_t fl_envelope_points(const fl_envelope *envelope, fl_point *points) {
    size_t count = 0;
    for (const bin *each = envelope->bins; each < envelope->bins + envelope->bin_count; each++)
        if (each->is_used) {
            points[count++] = each->low;
            points[count++] = each->high;
        }
    return count;
}
