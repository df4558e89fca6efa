/* Random numbers that depend on a seed and a position alone, and so not on threads. */
#ifndef FL_RANDOM_H
#define FL_RANDOM_H

/* Philox needs none of the intrinsics, whose header takes longer to compile than most of our files. */
#define R123_USE_SSE 0

#include <Random123/philox.h>
#include <stdint.h>

typedef enum { FL_FOR_SIMULATION, FL_FOR_SHUFFLES, FL_FOR_STARTS, FL_FOR_DIRECTIONS } fl_random_purpose;

enum { FL_RANDOM_WORDS = 4 };

/* Starts as {.seed = ..., .purpose = ..., .stream = ...}. Setting `block` at the start skips so many times
 * FL_RANDOM_WORDS words. */
typedef struct {
    uint64_t seed;
    fl_random_purpose purpose;
    uint64_t stream, block;
    philox4x64_ctr_t words;
    int unused;
} fl_random;

static inline uint64_t fl_random_word(fl_random *random) {
    if (random->unused == 0) {
        philox4x64_ctr_t counter = {{random->block++, random->stream, 0, 0}};
        philox4x64_key_t key = {{random->seed, random->purpose}};
        random->words = philox4x64(counter, key);
        random->unused = FL_RANDOM_WORDS;
    }
    return random->words.v[--random->unused];
}

/* Between 0 and 1, and never either. */
static inline double fl_random_share(fl_random *random) {
    return ((double)(fl_random_word(random) >> 12) + 0.5) * 0x1p-52;
}

/* Between -1 and 1. */
static inline double fl_random_signed(fl_random *random) {
    return 2 * fl_random_share(random) - 1;
}

/* The bias is at most bound / 2^64. */
static inline uint64_t fl_random_below(fl_random *random, uint64_t bound) {
    return (uint64_t)((__uint128_t)fl_random_word(random) * bound >> 64);
}

#endif
