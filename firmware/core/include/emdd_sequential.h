/* The structures of the sequential alarm. emdd.h includes this if EMDD_SEQUENTIAL is 1. */
#ifndef EMDD_SEQUENTIAL_H
#define EMDD_SEQUENTIAL_H

#include <stdbool.h>
#include <stdint.h>

#define EMDD_BINS 10 /* the steps of the first layer, one for each time bin of a frame */
#define EMDD_TABLE_ENTRIES 1024

enum {
    EMDD_SCORE,  /* the largest of emdd_result's branches, without that of persistence */
    EMDD_TIMING, /* time bins that stay empty while the others are busy */
    EMDD_SEAM,   /* OFF and ON changing places between frames */
    EMDD_SEQUENTIAL_BRANCHES
};

typedef struct {
    float branches[EMDD_SEQUENTIAL_BRANCHES]; /* 0 is usual, and evidence gathers above 1 */
    uint32_t standing;                        /* bit n is set while branch n's alarm stands */
    uint64_t onset; /* in an alarm, the scored frame where its evidence began, from 0; or else 0 */
    bool alarm;     /* any stands */
} emdd_sequential;

/* ---- Parts of the model ---- */

/* How to read events off one channel of the first layer. */
typedef struct {
    uint16_t channel;         /* its place among that layer's sampled channels */
    uint16_t decay;           /* the 256ths of a sample that are left one bin later */
    int32_t rest[EMDD_BINS];  /* what a bin with no event adds, in int16 steps */
    const int8_t *polarities; /* [EMDD_TABLE_ENTRIES] by the steps beyond that, from -512 */
} emdd_decoder;

/* A branch is (its value - usual) / scale. */
typedef struct {
    float usual, scale;
    float threshold;      /* of its cumulative sum */
    uint32_t hold_frames; /* for which its alarm stands after the last evidence */
} emdd_limits;

/* ---- Private parts of the state ---- */

typedef struct {
    int32_t total, squares;
} emdd_products;

typedef struct {
    struct {
        uint16_t events[2][EMDD_BINS]; /* OFF, then ON */
        emdd_products within, across;  /* of the early half with the late one, and the last's */
    } frame;                           /* the one being read */
    int8_t *late, *scored_late;        /* for each valid cell: ON less OFF in the late half */
    uint32_t missed_tenths[2][EMDD_BINS]; /* of an event */
    float within;                         /* the agreement of the last frame's halves */
} emdd_gauges;

typedef struct {
    uint64_t began; /* the frame in which the total last left 0 */
    float total;
    uint32_t left_frames; /* for which its alarm still stands */
} emdd_sum;

#endif
