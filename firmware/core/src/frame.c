/* The walk through a frame's layers, channels and rows, and each channel's five features. */
#include <math.h>
#include <string.h>

#include "internal.h"

/* Below this, no step of the arithmetic can overflow. */
#define LARGEST_FEATURE 1e12f

static float larger(float a, float b) { return a < b ? b : a; /* a NaN in `a` stays */ }

static void begin_layer(emdd_state *state) {
    const uint32_t down = emdd_windows_along(state->layer->valid_rows);
    const uint32_t across = emdd_windows_along(state->layer->valid_columns);
    emdd_word *flags = state->layer_flat;
    for (uint32_t y = 0; y < down; y++) {
        for (uint32_t first = 0; first < across; first += 32) {
            (flags++)->bits = emdd_bits_below(across, first);
        }
    }
    memset(state->stirred, 0,
           state->layer->rows * emdd_words_for(state->layer->columns) * sizeof(emdd_word));
    state->channel = 0;
}

void emdd_abandon_frame(emdd_state *state) {
    state->layer = state->model->layers;
    state->layer_flat = state->flat;
    state->layer_features = state->features;
    state->row = 0;
    state->faulty = false;
#if EMDD_SEQUENTIAL
    memset(&state->gauges.frame, 0, sizeof state->gauges.frame);
#endif
    begin_layer(state);
}

size_t emdd_next_row_values(const emdd_state *state) {
    return (size_t)state->layer->columns * state->layer->steps;
}

/* In the map's own units, as `floor` is. */
static float flat_limit(const emdd_state *state, const emdd_spread *map, float floor) {
    return state->model->flat_below_squared * larger(map->valid_variance, floor);
}

static void describe_channel(emdd_state *state, const emdd_kernel *kernel) {
    emdd_spread spreads[EMDD_CELL_WORDS];
    const float kurtosis = kernel->summarise(state, spreads);
    const emdd_spread means = spreads[EMDD_MEAN], variances = spreads[EMDD_VARIANCE];
    const float floor = emdd_variance_floor(state), square = variances.mean * variances.mean;
    const float features[EMDD_STATISTICS] = {
        means.mean * means.unit,
        variances.mean * variances.unit,
        kurtosis - 3,
        larger(means.variance * means.unit * means.unit, floor),
        square / (square + variances.variance),
    };
    for (uint32_t index = 0; index < EMDD_STATISTICS; index++) {
        state->layer_features[index * state->layer->channels + state->channel] = features[index];
        if (!(fabsf(features[index]) < LARGEST_FEATURE)) state->faulty = true;
    }
    if (state->faulty) return;

    const float mean_floor = floor / (means.unit * means.unit), least = floor / variances.unit;
    const emdd_word *cells = state->cells;
    kernel->keep_flat(state, cells + EMDD_MEAN, flat_limit(state, &means, mean_floor));
    kernel->keep_flat(state, cells + EMDD_VARIANCE, flat_limit(state, &variances, least * least));
}

static bool recording_has_begun(const emdd_state *state) {
    return state->result.frames != 0 || state->row != 0 || state->channel != 0 ||
           state->layer != state->model->layers;
}

emdd_status emdd_finish_channel(emdd_state *state, const emdd_kernel *kernel) {
    const emdd_layer *layer = state->layer;
    describe_channel(state, kernel);
    state->row = 0;
    if (++state->channel < layer->channels) return EMDD_ROW_TAKEN;

    if (layer + 1 < state->model->layers + state->model->layer_count) {
        state->layer_flat += emdd_flag_words(layer);
        state->layer_features += EMDD_STATISTICS * layer->channels;
        state->layer++;
        begin_layer(state);
        return EMDD_ROW_TAKEN;
    }
    const emdd_status status = state->faulty ? EMDD_FAULT : emdd_score_frame(state);
    emdd_abandon_frame(state);
    return status;
}

bool emdd_begin_channel(emdd_state *state, const emdd_kernel *kernel) {
    if (kernel->precision != state->precision && recording_has_begun(state)) return false;
    state->precision = kernel->precision;
    state->next_cells = state->cells;
    state->next_stirred = state->stirred;
    state->floor = kernel->floor(state);
    state->rest.pattern = state->rest.mean = 0;
    state->resting_cell = NULL;
    state->kurtosis_sum.fixed = 0; /* which is 0 as a float too */
    return true;
}
