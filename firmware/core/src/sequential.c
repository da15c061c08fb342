/* Page's cumulative sum for each sequential branch, with onset and recovery.
 * gen1c_mdd/efficient/sequential.py is the specification. */
#include <string.h>

#include "internal.h"

#if EMDD_SEQUENTIAL

#define ALLOWANCE 1.0f /* branches are scaled so that clean frames stay below it on average */

bool emdd_sequential_is_sound(const emdd_model *model) {
    const emdd_decoder *decoder = &model->decoder;
    return decoder->polarities != NULL && decoder->channel < model->layers->channels &&
           decoder->decay <= 256 && model->layers->steps == EMDD_BINS;
}

void emdd_reset_sequential(emdd_state *state) {
    emdd_gauges *gauges = &state->gauges;
    gauges->within = 0;
    memset(gauges->missed_tenths, 0, sizeof gauges->missed_tenths);
    memset(gauges->scored_late, 0, emdd_map_words(state->model) * sizeof(emdd_word));
    memset(state->sums, 0, sizeof state->sums);
    memset(&state->sequential, 0, sizeof state->sequential);
}

static void advance(emdd_sum *sum, const emdd_limits *limits, float branch, uint64_t frame) {
    if (sum->total == 0) sum->began = frame;
    const float total = sum->total + branch - ALLOWANCE;
    if (total > limits->threshold) {
        /* Stopping at the threshold makes recovery as quick after a long fault as a short one. */
        sum->total = limits->threshold;
        sum->left_frames = limits->hold_frames;
    } else {
        sum->total = total > 0 ? total : 0;
        if (sum->left_frames > 0) sum->left_frames--;
    }
}

/* The score without persistence, which is high at length if a recording begins at a stop. */
static float layers_score(const emdd_state *state) {
    float score = state->branches[0];
    for (uint32_t layer = 1; layer < state->model->layer_count; layer++) {
        if (state->branches[layer] > score) score = state->branches[layer];
    }
    return score;
}

void emdd_add_sequential(emdd_state *state, const emdd_scorer *scorer) {
    emdd_sequential *result = &state->sequential;
    uint64_t earliest = UINT64_MAX;
    result->branches[EMDD_SCORE] = layers_score(state);
    emdd_read_gauges(&state->gauges, result->branches);
    result->standing = 0;
    for (uint32_t index = 0; index < EMDD_SEQUENTIAL_BRANCHES; index++) {
        const emdd_limits *limits = &scorer->limits[index];
        emdd_sum *sum = &state->sums[index];
        const float value = result->branches[index] > 0 ? result->branches[index] : 0;
        result->branches[index] = (value - limits->usual) / limits->scale;
        advance(sum, limits, result->branches[index], state->result.frames);
        if (sum->left_frames == 0) continue;
        result->standing |= 1u << index;
        if (sum->began < earliest) earliest = sum->began;
    }
    if (result->standing == 0) {
        result->onset = 0;
    } else if (!result->alarm) {
        result->onset = earliest;
    }
    result->alarm = result->standing != 0;
}

const emdd_sequential *emdd_last_sequential(const emdd_state *state) { return &state->sequential; }

#endif
