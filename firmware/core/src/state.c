/* Checking a model, laying out the working memory, and starting afresh. */
#include <string.h>

#include "internal.h"

typedef struct {
    uint32_t map_cells, stirred_words, flag_words, locations, features;
} sizes;

static bool layer_is_sound(const emdd_layer *layer) {
    return layer->channels >= 1 && layer->scales != NULL && layer->steps >= 1 &&
           layer->steps <= EMDD_MAX_STEPS && layer->valid_rows >= 1 &&
           layer->valid_rows <= layer->rows && layer->valid_columns >= 1 &&
           layer->valid_columns <= layer->columns &&
           (uint32_t)layer->rows * layer->columns <= EMDD_MAX_CELLS;
}

static bool scorer_is_sound(const emdd_scorer *scorer) {
    return scorer->means && scorer->factors && scorer->persistence_weights && scorer->centres &&
           scorer->branch_means && scorer->branch_scales && scorer->check_features &&
           scorer->check_branches;
}

static bool model_is_sound(const emdd_model *model) {
    if (model == NULL || model->layers == NULL) return false;
    for (uint32_t index = 0; index < model->layer_count; index++) {
        if (!layer_is_sound(&model->layers[index])) return false;
    }
#if EMDD_SEQUENTIAL
    if (model->layer_count == 0 || !emdd_sequential_is_sound(model)) return false;
#endif
    return model->layer_count >= 1 && model->layer_count <= EMDD_MAX_LAYERS &&
           model->variance_floor_steps >= 1 && model->history_frames >= 1 &&
           model->window_frames >= 1 && scorer_is_sound(&model->scorers[EMDD_FLOAT32]) &&
           scorer_is_sound(&model->scorers[EMDD_INT16]);
}

static uint32_t larger(uint32_t a, uint32_t b) { return a < b ? b : a; }

static sizes sizes_of(const emdd_model *model) {
    sizes total = {model->layer_count, 0, 0, 0, 0};
    for (uint32_t index = 0; index < model->layer_count; index++) {
        const emdd_layer *layer = &model->layers[index];
        const uint32_t cells = (uint32_t)layer->rows * layer->columns;
        const uint32_t features = EMDD_STATISTICS * (uint32_t)layer->channels;
        /* Scoring borrows the cells, for the layers' distances and one layer's features. */
        total.map_cells = larger(total.map_cells, larger(cells, features));
        total.stirred_words =
            larger(total.stirred_words, layer->rows * emdd_words_for(layer->columns));
        total.flag_words += emdd_flag_words(layer);
        total.locations += emdd_locations(layer);
        total.features += features + 1;
    }
    return total;
}

size_t emdd_work_bytes(const emdd_model *model) {
    if (!model_is_sound(model)) return 0;
    const sizes size = sizes_of(model);
    size_t words = EMDD_CELL_WORDS * size.map_cells + size.stirred_words + size.flag_words +
                   2 * size.features + model->layer_count + 1 + (size.locations + 1) / 2;
#if EMDD_SEQUENTIAL
    words += 2 * emdd_map_words(model);
#endif
    return sizeof(emdd_word) * words;
}

emdd_status emdd_init(emdd_state *state, const emdd_model *model, emdd_word *work,
                      size_t work_bytes) {
    if (!model_is_sound(model)) return EMDD_BAD_MODEL;
    if (work == NULL || work_bytes < emdd_work_bytes(model)) return EMDD_WORK_TOO_SMALL;
    const sizes size = sizes_of(model);
    state->model = model;
    state->feature_count = size.features;
    state->location_count = size.locations;
    state->cells = work;
    state->stirred = state->cells + EMDD_CELL_WORDS * size.map_cells;
    state->flat = state->stirred + size.stirred_words;
    state->features = (float *)(state->flat + size.flag_words);
    state->scored_features = state->features + size.features;
    state->branches = state->scored_features + size.features;
    state->times_flat = (uint16_t *)(state->branches + model->layer_count + 1);
#if EMDD_SEQUENTIAL
    state->gauges.late = (int8_t *)(state->times_flat + size.locations);
    state->gauges.scored_late = state->gauges.late + emdd_map_words(model) * sizeof(emdd_word);
#endif
    emdd_reset(state);
    return EMDD_OK;
}

void emdd_reset(emdd_state *state) {
    const emdd_result none = {0, state->scored_features, state->branches, 0, 0, false, false};
    state->result = none;
    state->precision = EMDD_FLOAT32;
    state->history_frames = state->window_frames = 0;
    state->window_sum = state->window_rounding = 0;
    memset(state->times_flat, 0, state->location_count * sizeof(uint16_t));
    memset(state->scored_features, 0, state->feature_count * sizeof(float));
    memset(state->branches, 0, (state->model->layer_count + 1u) * sizeof(float));
#if EMDD_SEQUENTIAL
    emdd_reset_sequential(state);
#endif
    emdd_abandon_frame(state);
}

const emdd_result *emdd_last_result(const emdd_state *state) { return &state->result; }
