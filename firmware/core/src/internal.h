/* What the core's files share. The precisions differ only in an emdd_kernel. */
#ifndef EMDD_INTERNAL_H
#define EMDD_INTERNAL_H

#include "emdd.h"
#include "target.h"

/* The two moment maps are interleaved. */
enum { EMDD_MEAN, EMDD_VARIANCE, EMDD_CELL_WORDS };

/* One moment map of a channel, in the units that its words hold. */
typedef struct {
    float unit; /* what 1 stands for, in the membranes' own units */
    float mean, variance;
    float valid_variance; /* without the padding */
} emdd_spread;

typedef struct {
    emdd_precision precision;
    size_t sample_bytes;
    /* The current channel's variance floor, as a word of the variance map. */
    emdd_word (*floor)(const emdd_state *state);
    /* Writes the moments of the row's next 1 to 32 cells, and which of them are stirred. Adds to
     * the kurtosis sum, and moves past them. */
    void (*add_run)(emdd_state *state, const void *samples, uint32_t count);
    /* Describes the finished maps, and returns the mean kurtosis. */
    float (*summarise)(emdd_state *state, emdd_spread spreads[EMDD_CELL_WORDS]);
    /* Clears the flag of each location whose 3x3 window's variance is not below `limit`. */
    void (*keep_flat)(const emdd_state *state, const emdd_word *map, float limit);
} emdd_kernel;

/* False if the recording began in the other precision. */
bool emdd_begin_channel(emdd_state *state, const emdd_kernel *kernel);

/* Works out the channel's features, and moves on to the next channel, layer or frame. */
emdd_status emdd_finish_channel(emdd_state *state, const emdd_kernel *kernel);

#if EMDD_SEQUENTIAL
bool emdd_sequential_is_sound(const emdd_model *model);
void emdd_reset_sequential(emdd_state *state);

/* Take a valid row of the decoder's channel. Nothing that outlasts the frame is changed. */
void emdd_decode_row_f32(emdd_state *state, const void *row);
void emdd_decode_row_i16(emdd_state *state, const void *row);

/* These take in a frame that is known to be sound. */
void emdd_read_gauges(emdd_gauges *gauges, float values[EMDD_SEQUENTIAL_BRANCHES]);
void emdd_add_sequential(emdd_state *state, const emdd_scorer *scorer);

/* Of each of the gauges' two maps. */
static inline uint32_t emdd_map_words(const emdd_model *model) {
    return ((uint32_t)model->layers->valid_rows * model->layers->valid_columns + 3) / 4;
}
#endif

EMDD_INLINE emdd_status emdd_push_row(emdd_state *state, const char *samples,
                                      const emdd_kernel *kernel) {
    if (EMDD_RARELY(state->row == 0 || state->precision != kernel->precision)) {
        if (!emdd_begin_channel(state, kernel)) return EMDD_WRONG_PRECISION;
    }
#if EMDD_SEQUENTIAL
    if (state->layer == state->model->layers && state->channel == state->model->decoder.channel &&
        state->row < state->layer->valid_rows) {
        if (kernel->precision == EMDD_INT16) emdd_decode_row_i16(state, samples);
        if (kernel->precision == EMDD_FLOAT32) emdd_decode_row_f32(state, samples);
    }
#endif
    uint32_t left = state->layer->columns;
    for (; EMDD_RARELY(left > 32); left -= 32) {
        kernel->add_run(state, samples, 32);
        samples += 32 * kernel->sample_bytes * state->layer->steps;
    }
    kernel->add_run(state, samples, left);
    if (++state->row < state->layer->rows) return EMDD_ROW_TAKEN;
    return emdd_finish_channel(state, kernel);
}

/* Scores the frame just read. If that is a fault, nothing that lasts is changed. */
emdd_status emdd_score_frame(emdd_state *state);

/* Counts the frame's flat locations, and writes each layer's share of persistent ones. */
void emdd_add_persistence(emdd_state *state, float *shares);

/* A location is the top left cell of a 3x3 window of the valid grid. */
static inline uint32_t emdd_windows_along(uint32_t cells) { return cells > 2 ? cells - 2 : 0; }

static inline uint32_t emdd_locations(const emdd_layer *layer) {
    return emdd_windows_along(layer->valid_rows) * emdd_windows_along(layer->valid_columns);
}

/* Each row of cells or locations starts a new word of bits, from the highest. */
#define EMDD_FIRST_BIT 0x80000000u

static inline uint32_t emdd_words_for(uint32_t bits) { return (bits + 31) / 32; }

static inline uint32_t emdd_flag_words(const emdd_layer *layer) {
    const uint32_t across = emdd_words_for(emdd_windows_along(layer->valid_columns));
    return emdd_windows_along(layer->valid_rows) * across;
}

/* The word that starts at place `first`, with the bits of the places below `end` set. */
static inline uint32_t emdd_bits_below(uint32_t end, uint32_t first) {
    if (end <= first) return 0;
    return end - first < 32 ? ~(UINT32_MAX >> (end - first)) : UINT32_MAX;
}

/* Clears the first of some bits, and returns its place. */
EMDD_INLINE uint32_t emdd_take_bit(uint32_t *bits) {
    const uint32_t place = emdd_leading_zeros(*bits);
    *bits ^= EMDD_FIRST_BIT >> place;
    return place;
}

/* Shifts some bits until the first is set, and returns by how much. */
EMDD_INLINE uint32_t emdd_skip_to_bit(uint32_t *bits) {
    const uint32_t place = emdd_leading_zeros(*bits);
    *bits <<= place;
    return place;
}

/* Within a unit in the last place, or 1e-19 of 0. Infinity gives NaN. Without an FPU, newlib's
 * sqrtf brings 1 KB of RAM for errno. */
static inline float emdd_square_root(float square) {
    /* Halving the exponent is within 7%, and each of Heron's steps doubles the digits. */
    emdd_word root = {.bits = emdd_word_at(&square) / 2 + 0x1FC00000u};
    for (int step = 0; step < 3; step++) root.real = 0.5f * (root.real + square / root.real);
    return root.real;
}

/* Of the current channel. */
static inline float emdd_scale(const emdd_state *state) {
    return state->layer->scales[state->channel];
}

static inline float emdd_variance_floor(const emdd_state *state) {
    return emdd_scale(state) * emdd_scale(state) * (float)state->model->variance_floor_steps;
}

#endif
