/* The promises of emdd.h that golden vectors do not reach. `api NAME` checks one of them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emdd_model.h"

#define CHECK(holds) \
    ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), exit(1)))

static emdd_state state;
static emdd_word work[EMDD_MODEL_WORK_WORDS];
static float reals[EMDD_MODEL_ROW_VALUES];
static int16_t levels[EMDD_MODEL_ROW_VALUES];

static emdd_status push_rows(emdd_state *to, int rows) {
    emdd_status status = EMDD_OK;
    while (rows-- > 0) {
        emdd_check_fill_f32(to, reals);
        status = emdd_push_row_f32(to, reals);
    }
    return status;
}

static void check_next_frame_is_the_first(void) {
    CHECK(push_rows(&state, EMDD_MODEL_FRAME_ROWS) == EMDD_FRAME_DONE);
    CHECK(emdd_check_verify(&state) == EMDD_OK);
}

static void abandoned_frames(void) {
    for (int rows = 0; rows < EMDD_MODEL_FRAME_ROWS; rows++) {
        emdd_reset(&state);
        for (int row = 0; row < rows; row++) {
            for (int index = 0; index < EMDD_MODEL_ROW_VALUES; index++) {
                reals[index] = rows % 2 ? NAN : (float)(index % 7);
            }
            CHECK(emdd_push_row_f32(&state, reals) == EMDD_ROW_TAKEN);
        }
        emdd_abandon_frame(&state);
        CHECK(emdd_last_result(&state)->frames == 0);
        check_next_frame_is_the_first();
    }
}

static void a_fault_in_any_row(void) {
    const float unsound[] = {NAN, -NAN, INFINITY, -INFINITY, 3e38f, -1e20f, 1e10f};
    for (int row = 0; row < EMDD_MODEL_FRAME_ROWS; row++) {
        emdd_reset(&state);
        push_rows(&state, row);
        emdd_check_fill_f32(&state, reals);
        reals[(size_t)row * 31 % emdd_next_row_values(&state)] = unsound[row % 7];
        emdd_status status = emdd_push_row_f32(&state, reals);
        if (row + 1 < EMDD_MODEL_FRAME_ROWS) {
            CHECK(status == EMDD_ROW_TAKEN);
            status = push_rows(&state, EMDD_MODEL_FRAME_ROWS - row - 1);
        }
        CHECK(status == EMDD_FAULT);
        check_next_frame_is_the_first();
    }
}

static void one_precision_in_a_recording(void) {
    push_rows(&state, 1);
    CHECK(emdd_push_row_i16(&state, levels) == EMDD_WRONG_PRECISION);
    CHECK(push_rows(&state, EMDD_MODEL_FRAME_ROWS - 1) == EMDD_FRAME_DONE);
    CHECK(emdd_check_verify(&state) == EMDD_OK);
    CHECK(emdd_push_row_i16(&state, levels) == EMDD_WRONG_PRECISION);
    emdd_reset(&state);
    CHECK(emdd_push_row_i16(&state, levels) == EMDD_ROW_TAKEN);
    CHECK(emdd_push_row_f32(&state, reals) == EMDD_WRONG_PRECISION);
    emdd_abandon_frame(&state);
    check_next_frame_is_the_first();
}

static void two_monitors(void) {
    static emdd_word other_work[EMDD_MODEL_WORK_WORDS];
    emdd_state other;
    memset(&other, 0xA5, sizeof other);
    memset(other_work, 0xA5, sizeof other_work);
    CHECK(emdd_init(&other, &emdd_fitted_model, other_work, sizeof other_work) == EMDD_OK);
    for (int row = 0; row < EMDD_MODEL_FRAME_ROWS; row++) {
        push_rows(&state, 1);
        emdd_check_fill_i16(&other, levels);
        emdd_push_row_i16(&other, levels);
    }
    CHECK(emdd_check_verify(&state) == EMDD_OK && emdd_check_verify(&other) == EMDD_OK);
}

static void unsound_arguments(void) {
    emdd_model model = emdd_fitted_model;
    CHECK(emdd_init(&state, &model, work, sizeof work - 1) == EMDD_WORK_TOO_SMALL);
    CHECK(emdd_init(&state, &model, NULL, sizeof work) == EMDD_WORK_TOO_SMALL);
    CHECK(emdd_init(&state, NULL, work, sizeof work) == EMDD_BAD_MODEL);
    emdd_layer layers[4] = {model.layers[0], model.layers[0], model.layers[0], model.layers[0]};
    layers[0].steps = 0;
    layers[1].steps = EMDD_MAX_STEPS + 1;
    layers[2].valid_columns = (uint16_t)(layers[2].columns + 1);
    layers[3].rows = UINT16_MAX;
    model.layer_count = 1;
    for (model.layers = layers; model.layers < layers + 4; model.layers++) {
        CHECK(emdd_init(&state, &model, work, sizeof work) == EMDD_BAD_MODEL);
        CHECK(emdd_work_bytes(&model) == 0);
    }
}

static void check_self_check_fails(const emdd_model *model) {
    CHECK(emdd_init(&state, model, work, sizeof work) == EMDD_OK);
    CHECK(emdd_self_check_f32(&state, reals) == EMDD_CHECK_FAILED);
    CHECK(emdd_self_check_i16(&state, levels) == EMDD_CHECK_FAILED);
    CHECK(emdd_last_result(&state)->frames == 0);
}

static void damaged_models(void) {
    emdd_model floor = emdd_fitted_model, flatness = floor, scorer = floor;
    floor.variance_floor_steps = 60000;
    flatness.flat_below_squared = 0.9f;
    scorer.scorers[EMDD_FLOAT32].means = scorer.scorers[EMDD_FLOAT32].factors;
    scorer.scorers[EMDD_INT16].means = scorer.scorers[EMDD_INT16].factors;
    check_self_check_fails(&floor);
    check_self_check_fails(&flatness);
    check_self_check_fails(&scorer);
#if EMDD_SEQUENTIAL
    static int8_t all_on[EMDD_TABLE_ENTRIES];
    emdd_model decoder = emdd_fitted_model;
    decoder.decoder.polarities = memset(all_on, 1, sizeof all_on);
    check_self_check_fails(&decoder);
    decoder.decoder.channel = decoder.layers->channels;
    CHECK(emdd_init(&state, &decoder, work, sizeof work) == EMDD_BAD_MODEL);
#endif
}

/* Fourteen hours of frames in one window. A plain float32 sum would drift. */
static void a_long_window(void) {
    emdd_model model = emdd_fitted_model;
    emdd_layer cell = model.layers[0];
    cell.channels = cell.rows = cell.columns = cell.valid_rows = cell.valid_columns = 1;
    model.layers = &cell;
    model.layer_count = 1;
    model.window_frames = 1000000;
    CHECK(emdd_init(&state, &model, work, sizeof work) == EMDD_OK);
    const emdd_result *result = emdd_last_result(&state);
    while (!result->window_complete) CHECK(emdd_push_row_f32(&state, reals) == EMDD_FRAME_DONE);
    CHECK(result->frames == model.window_frames && result->score != 0);
    CHECK(fabsf(result->window_mean - result->score) <= 1e-6f * fabsf(result->score));
}

int main(int count, char **arguments) {
#define NAMED(check) {#check, check}
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {
        NAMED(abandoned_frames), NAMED(a_fault_in_any_row), NAMED(one_precision_in_a_recording),
        NAMED(two_monitors),     NAMED(unsound_arguments),  NAMED(damaged_models),
        NAMED(a_long_window),
    };
    CHECK(count == 2 && emdd_init(&state, &emdd_fitted_model, work, sizeof work) == EMDD_OK);
    for (size_t index = 0; index < sizeof checks / sizeof *checks; index++) {
        if (strcmp(arguments[1], checks[index].name) != 0) continue;
        checks[index].run();
        puts("passed");
    }
    return 0;
}
