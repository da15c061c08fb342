/* From a frame's features to its branches, its score, the window's mean and the alarm. */
#include <math.h>

#include "internal.h"

#define LARGEST_DISTANCE 1e15f

/* The length of W x, for a packed lower triangle W. */
static float whitened_length(const float *factor, const emdd_word *x, uint32_t size) {
    float squares = 0;
    for (const emdd_word *last = x; last < x + size; last++) {
        float sum = 0;
        for (const emdd_word *each = x; each <= last; each++) sum += *factor++ * each->real;
        squares += sum * sum;
    }
    return emdd_square_root(squares);
}

/* Writes each layer's distance from the clean mean, and says whether all are sound. */
static bool measure_layers(const emdd_state *state, const emdd_scorer *scorer,
                           emdd_word *distances) {
    const float *feature = state->features, *mean = scorer->means, *factors = scorer->factors;
    emdd_word *centred = distances + state->model->layer_count;
    for (uint32_t layer = 0; layer < state->model->layer_count; layer++) {
        const uint32_t size = EMDD_STATISTICS * (uint32_t)state->model->layers[layer].channels;
        for (uint32_t index = 0; index < size; index++) centred[index].real = *feature++ - *mean++;
        distances[layer].real = whitened_length(factors, centred, size);
        if (!(distances[layer].real < LARGEST_DISTANCE)) return false;
        factors += (size_t)size * (size + 1) / 2;
    }
    return true;
}

/* Writes the branches, and returns the largest. */
static float fuse(const emdd_state *state, const emdd_scorer *scorer, const emdd_word *distances) {
    const uint32_t layers = state->model->layer_count, first_share = state->feature_count - layers;
    float *branches = state->branches;
    for (uint32_t layer = 0; layer < layers; layer++) {
        const float share = state->features[first_share + layer];
        const float excess = share - scorer->means[first_share + layer];
        const float weighted = excess * scorer->persistence_weights[layer];
        if (layer == 0 || weighted > branches[layers]) branches[layers] = weighted;
        branches[layer] = fabsf(distances[layer].real - scorer->centres[layer]);
    }
    float score = 0;
    for (uint32_t index = 0; index <= layers; index++) {
        branches[index] -= scorer->branch_means[index];
        branches[index] /= scorer->branch_scales[index];
        if (index == 0 || branches[index] > score) score = branches[index];
    }
    return score;
}

static void add_to_window(emdd_state *state, float threshold) {
    emdd_result *result = &state->result;
    /* Kahan's sum: in a window of hours, a plain one would stop growing. */
    const float term = result->score - state->window_rounding, sum = state->window_sum + term;
    state->window_rounding = (sum - state->window_sum) - term;
    state->window_sum = sum;
    result->window_mean = sum / (float)++state->window_frames;
    result->window_complete = state->window_frames == state->model->window_frames;
    if (result->window_complete) {
        result->alarm = result->window_mean > threshold;
        state->window_frames = 0;
        state->window_sum = state->window_rounding = 0;
    }
}

emdd_status emdd_score_frame(emdd_state *state) {
    const emdd_scorer *scorer = &state->model->scorers[state->precision];
    emdd_word *distances = state->cells;
    if (!measure_layers(state, scorer, distances)) return EMDD_FAULT;

    float *features = state->features;
    emdd_add_persistence(state, features + state->feature_count - state->model->layer_count);
    state->result.score = fuse(state, scorer, distances);
    add_to_window(state, scorer->threshold);
#if EMDD_SEQUENTIAL
    emdd_add_sequential(state, scorer);
#endif
    state->result.frames++;

    /* The next frame fills the other array, so that this result outlives a fault. */
    state->features = state->scored_features;
    state->result.features = state->scored_features = features;
    return EMDD_FRAME_DONE;
}
