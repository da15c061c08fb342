/* The built-in vector. gen1c_mdd/export/built_in.py works out the same frame. */
#include <math.h>

#include "internal.h"

/* By emdd_precision. */
static const float tolerances[2] = {1e-4f, 1e-3f};

/* The left half of every row is still, and so flat. The right half is noise. */
static int16_t sample(const emdd_state *state, uint32_t index) {
    const emdd_layer *layer = state->layer;
    if (index < (uint32_t)layer->columns / 2 * layer->steps) return 1000;
    uint32_t hash = (uint32_t)(layer - state->model->layers);
    hash = (hash * 0x9E3779B1u + state->channel) * 0x9E3779B1u + state->row;
    hash = (hash * 0x9E3779B1u + index) * 0x9E3779B1u;
    hash = (hash ^ hash >> 15) * 0x9E3779B1u;
    return (int16_t)(hash >> 20);
}

void emdd_check_fill_f32(const emdd_state *state, float *row) {
    for (uint32_t index = 0; index < emdd_next_row_values(state); index++) {
        row[index] = (float)sample(state, index) * emdd_scale(state);
    }
}

void emdd_check_fill_i16(const emdd_state *state, int16_t *row) {
    for (uint32_t index = 0; index < emdd_next_row_values(state); index++) {
        row[index] = sample(state, index);
    }
}

/* Relative to the expected value, or to `least` if that is larger. */
static bool all_close(const float *found, const float *expected, uint32_t count, float tolerance,
                      float least) {
    for (uint32_t index = 0; index < count; index++) {
        const float size = fabsf(expected[index]) < least ? least : fabsf(expected[index]);
        if (!(fabsf(found[index] - expected[index]) <= tolerance * size)) return false;
    }
    return true;
}

/* An excess kurtosis passes through zero, so its error is relative to at least 1. */
static bool features_are_close(const emdd_state *state, const float *expected, float tolerance) {
    enum { KURTOSIS = 2 };
    const emdd_model *model = state->model;
    const float *found = state->result.features;
    for (uint32_t layer = 0; layer < model->layer_count; layer++) {
        const uint32_t channels = model->layers[layer].channels;
        for (int statistic = 0; statistic < EMDD_STATISTICS; statistic++) {
            const float least = statistic == KURTOSIS ? 1.0f : 0.0f;
            if (!all_close(found, expected, channels, tolerance, least)) return false;
            found += channels;
            expected += channels;
        }
    }
    return all_close(found, expected, model->layer_count, tolerance, 0);
}

emdd_status emdd_check_verify(const emdd_state *state) {
    const emdd_scorer *scorer = &state->model->scorers[state->precision];
    const emdd_result *result = &state->result;
    const float tolerance = tolerances[state->precision];
    const uint32_t branches = state->model->layer_count + 1u;
    uint32_t flat = 0;
    for (uint32_t index = 0; index < state->location_count; index++) {
        flat += state->times_flat[index];
    }
#if EMDD_SEQUENTIAL
    const float *expected = scorer->check_sequential;
    if (!all_close(state->sequential.branches, expected, EMDD_SEQUENTIAL_BRANCHES, tolerance, 1) ||
        !all_close(&state->gauges.within, expected + EMDD_SEQUENTIAL_BRANCHES, 1, tolerance, 1)) {
        return EMDD_CHECK_FAILED;
    }
#endif
    const bool same =
        result->frames == 1 && flat == scorer->check_flat_locations &&
        features_are_close(state, scorer->check_features, tolerance) &&
        all_close(result->branches, scorer->check_branches, branches, tolerance, 1);
    return same ? EMDD_OK : EMDD_CHECK_FAILED;
}

static emdd_status verify_and_reset(emdd_state *state) {
    const emdd_status status = emdd_check_verify(state);
    emdd_reset(state);
    return status;
}

emdd_status emdd_self_check_f32(emdd_state *state, float *row) {
    emdd_reset(state);
    do emdd_check_fill_f32(state, row);
    while (emdd_push_row_f32(state, row) == EMDD_ROW_TAKEN);
    return verify_and_reset(state);
}

emdd_status emdd_self_check_i16(emdd_state *state, int16_t *row) {
    emdd_reset(state);
    do emdd_check_fill_i16(state, row);
    while (emdd_push_row_i16(state, row) == EMDD_ROW_TAKEN);
    return verify_and_reset(state);
}
