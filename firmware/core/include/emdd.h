/* Efficient MDD: a monitor of an event camera, from a few of a spiking network's membranes.
 *
 *     #include "emdd_model.h"                      // written by `gen1c export-c`
 *
 *     static emdd_state state;
 *     static emdd_word work[EMDD_MODEL_WORK_WORDS];
 *     static float row[EMDD_MODEL_ROW_VALUES];
 *
 *     emdd_init(&state, &emdd_fitted_model, work, sizeof work);
 *     for (;;) {
 *         receive(row, emdd_next_row_values(&state));
 *         if (emdd_push_row_f32(&state, row) == EMDD_FRAME_DONE) {
 *             show(emdd_last_result(&state)->alarm);
 *         }
 *     }
 *
 * A frame's samples are ordered [layer][channel][y][x][t], and a row is one [x][t].
 * The core has no heap and no state of its own, so monitors with separate states are independent.
 */
#ifndef EMDD_H
#define EMDD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the structures below. An exported model does not compile against another version. */
#define EMDD_MODEL_FORMAT 1

/* Define this as 1, for the core and for all that includes this file, to add the sequential alarm.
 * It takes a model from `gen1c export-c --sequential`. */
#ifndef EMDD_SEQUENTIAL
#define EMDD_SEQUENTIAL 0
#endif

#if EMDD_SEQUENTIAL
#include "emdd_sequential.h"
/* The structures differ, so a program must not link with a core that was built the other way. */
#define emdd_init emdd_init_with_EMDD_SEQUENTIAL
#endif

/* Mean, variance, excess kurtosis, spatial variance and participation ratio. */
#define EMDD_STATISTICS 5
#define EMDD_MAX_LAYERS 256
#define EMDD_MAX_STEPS 256 /* over many more, float32 sums lose the fourth digit */
#define EMDD_MAX_CELLS 16384 /* rows times columns of one layer */

typedef enum {
    EMDD_OK = 0,
    EMDD_ROW_TAKEN = 1,  /* the frame needs more rows */
    EMDD_FRAME_DONE = 2, /* that was its last row, and there is a new result */
    /* That was the last row of a frame that holds NaN, infinity or values too large to square.
     * The monitor is as if the frame had never come. */
    EMDD_FAULT = -1,
    EMDD_WRONG_PRECISION = -2, /* the row was not taken: this recording began in the other one */
    EMDD_BAD_MODEL = -3,
    EMDD_WORK_TOO_SMALL = -4,
    EMDD_CHECK_FAILED = -5
} emdd_status;

typedef enum { EMDD_FLOAT32 = 0, EMDD_INT16 = 1 } emdd_precision;

/* ---- The model: read-only, and written by `gen1c export-c` ---- */

typedef struct {
    uint16_t channels;
    uint16_t rows, columns;             /* of the sampled grid */
    uint16_t valid_rows, valid_columns; /* the part of it that padding did not add */
    uint16_t steps;
    uint16_t host_layer;           /* its place among the host's layers, from 0 */
    uint16_t stride;               /* the grid is every stride-th row and column of the host's */
    const uint32_t *host_channels; /* [channels] which of the host's channels to sample */
    const float *scales;           /* [channels] the membrane potential of one int16 step */
} emdd_layer;

/* For L layers and F features: five for each channel, and one for each layer's persistence. */
typedef struct {
    const float *means;               /* [F] */
    const float *factors;             /* each layer's lower triangle, row after row */
    const float *persistence_weights; /* [L] */
    const float *centres;             /* [L] */
    const float *branch_means;        /* [L + 1] */
    const float *branch_scales;       /* [L + 1] */
    float threshold;                  /* a window whose mean score is above it raises an alarm */
    const float *check_features;      /* [F] what Python makes of the built-in vector */
    const float *check_branches;      /* [L + 1] likewise */
    uint32_t check_flat_locations;    /* likewise */
#if EMDD_SEQUENTIAL
    emdd_limits limits[EMDD_SEQUENTIAL_BRANCHES];
    float check_sequential[EMDD_SEQUENTIAL_BRANCHES + 1]; /* its branches, and the gauges' within */
#endif
} emdd_scorer;

typedef struct {
    uint32_t identity; /* changes with anything that changes a result */
    uint16_t layer_count;
    const emdd_layer *layers;
    uint16_t variance_floor_steps;    /* the least variance, in squared int16 steps */
    float flat_below_squared;         /* a flat window has less than this of its map's variance */
    uint8_t persistent_above_percent; /* of frames in which a location was flat */
    uint16_t history_frames;          /* persistence counts are halved on reaching this */
    uint16_t warm_up_frames;          /* a younger recording counts as this old */
    uint32_t window_frames;
    emdd_scorer scorers[2]; /* by emdd_precision */
#if EMDD_SEQUENTIAL
    emdd_decoder decoder;
#endif
} emdd_model;

/* ---- A running monitor ---- */

typedef struct {
    uint64_t frames;       /* scored since the last reset, this one included; if 0, no result yet */
    const float *features; /* [F] each layer's, by statistic and then channel; then persistence */
    const float *branches; /* [L + 1] one for each layer, then that of persistence */
    float score;           /* the largest branch; higher is more unusual */
    float window_mean;     /* of the scores of the current window so far */
    bool window_complete;  /* this frame ends a window; windows do not overlap */
    bool alarm;            /* the latest complete window's mean was above the threshold */
} emdd_result;

/* The unit of working memory. */
typedef union {
    float real;
    int32_t level;
    uint32_t bits;
    uint16_t counts[2];
} emdd_word;

/* Private: four bytes of the samples of a cell that no event came near, and its mean. */
typedef struct {
    uint32_t pattern, mean;
} emdd_rest;

/* The fields are private. They are here so that the caller can own the memory. */
typedef struct {
    const emdd_model *model;
    emdd_result result;
    emdd_precision precision;

    emdd_word *cells;     /* the mean and variance of each cell of the channel being read */
    emdd_word *stirred;   /* a bit for each of those cells that is not at rest */
    emdd_word *flat;      /* a bit for each location: flat so far in this frame */
    uint16_t *times_flat; /* a count for each location */
    float *features, *scored_features, *branches;
    uint32_t feature_count, location_count;

    const emdd_layer *layer; /* this and the next four say where the next row belongs */
    uint32_t channel, row;
    emdd_word *layer_flat;
    float *layer_features;
    bool faulty;

    emdd_word *next_cells, *next_stirred; /* these and the next four are the current channel's */
    emdd_word floor;
    emdd_rest rest;
    const emdd_word *resting_cell;
    union {
        float real;
        uint64_t fixed;
    } kurtosis_sum;

    uint32_t history_frames, window_frames; /* counted so far */
    float window_sum, window_rounding;

#if EMDD_SEQUENTIAL
    emdd_gauges gauges;
    emdd_sum sums[EMDD_SEQUENTIAL_BRANCHES];
    emdd_sequential sequential;
#endif
} emdd_state;

/* The working memory that a model needs, or 0 if the model is not sound. */
size_t emdd_work_bytes(const emdd_model *model);

/* Returns EMDD_OK, EMDD_BAD_MODEL or EMDD_WORK_TOO_SMALL. Every function below needs a state for
 * which this gave EMDD_OK. `model` and `work` must last as long as `state` is used. */
emdd_status emdd_init(emdd_state *state, const emdd_model *model, emdd_word *work,
                      size_t work_bytes);

/* Begins a new recording: no persistence, an empty window and no alarm. */
void emdd_reset(emdd_state *state);

/* Forgets the rows of a frame that broke off. The next row is the first of a frame. */
void emdd_abandon_frame(emdd_state *state);

/* How many values the next row must hold: its layer's columns times steps. */
size_t emdd_next_row_values(const emdd_state *state);

/* Take the next row, which is not needed after the call. They return EMDD_ROW_TAKEN, or for a
 * frame's last row EMDD_FRAME_DONE or EMDD_FAULT. A recording keeps the precision that it began
 * in. An int16 sample is the potential divided by its channel's scale, rounded and clipped. */
emdd_status emdd_push_row_f32(emdd_state *state, const float *row);
emdd_status emdd_push_row_i16(emdd_state *state, const int16_t *row);

/* That of the latest frame that gave EMDD_FRAME_DONE. It holds until the next one, or a reset. */
const emdd_result *emdd_last_result(const emdd_state *state);
#if EMDD_SEQUENTIAL
const emdd_sequential *emdd_last_sequential(const emdd_state *state);
#endif

/* ---- The built-in vector: one frame, worked out row by row, so that it takes no flash ---- */

/* Score the built-in vector, and return EMDD_OK if the result is Python's, or EMDD_CHECK_FAILED.
 * `row` is scratch space for the longest row. They reset the monitor before and after. */
emdd_status emdd_self_check_f32(emdd_state *state, float *row);
emdd_status emdd_self_check_i16(emdd_state *state, int16_t *row);

/* The self-check's parts, for a caller that times the pushes: reset, fill and push each row until
 * the frame ends, verify, and reset again. */
void emdd_check_fill_f32(const emdd_state *state, float *row);
void emdd_check_fill_i16(const emdd_state *state, int16_t *row);
emdd_status emdd_check_verify(const emdd_state *state);

#ifdef __cplusplus
}
#endif

#endif
