/* Runs a file of golden vectors through the core, and writes the results in the same format.
 *
 *     replay VECTORS RESULTS [AGE]
 *
 * AGE makes the monitor that many frames old. On a little-endian host or in QEMU. Built with
 * BREAK_OFF, it abandons a frame before each one.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emdd_model.h"

typedef struct {
    char magic[8];
    uint32_t identity, precision, values, features, branches;
} header;

enum { RESET, FAULT, WINDOW_COMPLETE, ALARM, FLAGS };

#define MAGIC (EMDD_SEQUENTIAL ? "EMDDSEQ1" : "EMDDVEC1")
/* A record's frame count, score, window mean, features, branches, and any sequential result. */
#define EXPECTED_BYTES \
    (8 + 4 * (2 + EMDD_MODEL_FEATURES + EMDD_MODEL_BRANCHES) + (EMDD_SEQUENTIAL ? 24 : 0))

static emdd_state state;
static emdd_word work[EMDD_MODEL_WORK_WORDS];

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "replay: %s\n", what);
    exit(1);
}

/* Each row has a block of exactly its size, so that a sanitizer sees a read past its end. */
static emdd_status push_frame(FILE *in, uint32_t precision) {
    const size_t size = precision == EMDD_INT16 ? sizeof(int16_t) : sizeof(float);
    emdd_status status = EMDD_ROW_TAKEN;
    for (int rows = 0; rows < EMDD_MODEL_FRAME_ROWS; rows++) {
        const size_t values = emdd_next_row_values(&state);
        void *row = malloc(size * values);
        require(status == EMDD_ROW_TAKEN, "a frame ended early");
        require(row && fread(row, size, values, in) == values, "the vectors are cut short");
        status = precision == EMDD_INT16 ? emdd_push_row_i16(&state, row)
                                         : emdd_push_row_f32(&state, row);
        free(row);
    }
    require(status == EMDD_FRAME_DONE || status == EMDD_FAULT, "a frame did not end");
    return status;
}

#ifdef BREAK_OFF
/* Some rows of the next frame, a sample out of step so that they say something else. */
static void break_off(FILE *in, uint32_t precision) {
    static float row[EMDD_MODEL_ROW_VALUES];
    static int16_t levels[EMDD_MODEL_ROW_VALUES];
    static int rows;
    const long start = ftell(in);
    require(fseek(in, precision == EMDD_INT16 ? 2 : 4, SEEK_CUR) == 0, "cannot seek");
    rows = (rows + 37) % EMDD_MODEL_FRAME_ROWS;
    for (int index = 0; index < rows; index++) {
        const size_t values = emdd_next_row_values(&state);
        const bool taken =
            precision == EMDD_INT16
                ? fread(levels, 2, values, in) && emdd_push_row_i16(&state, levels) > 0
                : fread(row, 4, values, in) && emdd_push_row_f32(&state, row) > 0;
        require(taken, "a row was not taken");
    }
    emdd_abandon_frame(&state);
    require(fseek(in, start, SEEK_SET) == 0, "cannot seek");
}
#endif

static void write_result(FILE *out, uint8_t flags[FLAGS]) {
    const emdd_result *result = emdd_last_result(&state);
    flags[WINDOW_COMPLETE] = result->window_complete;
    flags[ALARM] = result->alarm;
    fwrite(flags, 1, FLAGS, out);
    fwrite(&result->frames, sizeof result->frames, 1, out);
    fwrite(&result->score, sizeof(float), 1, out);
    fwrite(&result->window_mean, sizeof(float), 1, out);
    fwrite(result->features, sizeof(float), EMDD_MODEL_FEATURES, out);
    fwrite(result->branches, sizeof(float), EMDD_MODEL_BRANCHES, out);
#if EMDD_SEQUENTIAL
    const emdd_sequential *sequential = emdd_last_sequential(&state);
    require(sequential->alarm == (sequential->standing != 0), "the alarm is not its branches'");
    fwrite(sequential->branches, sizeof sequential->branches, 1, out);
    fwrite(&sequential->standing, sizeof sequential->standing, 1, out);
    fwrite(&sequential->onset, sizeof sequential->onset, 1, out);
#endif
}

/* Three frames short of halving its history, with every other location flat in all of it. */
static void make_old(uint64_t frames, uint32_t precision) {
    state.precision = (emdd_precision)precision;
    state.result.frames = frames;
    state.window_frames = (uint32_t)(frames % EMDD_MODEL_WINDOW_FRAMES);
    state.history_frames = emdd_fitted_model.history_frames - 3u;
    for (uint32_t index = 0; index < state.location_count; index += 2) {
        state.times_flat[index] = (uint16_t)state.history_frames;
    }
}

static void check_itself(void) {
    static float reals[EMDD_MODEL_ROW_VALUES];
    static int16_t levels[EMDD_MODEL_ROW_VALUES];
    require(emdd_work_bytes(&emdd_fitted_model) == sizeof work, "the work's size is not exact");
    require(emdd_init(&state, &emdd_fitted_model, work, sizeof work) == EMDD_OK, "cannot start");
    require(emdd_self_check_f32(&state, reals) == EMDD_OK, "the float32 self-check failed");
    require(emdd_self_check_i16(&state, levels) == EMDD_OK, "the int16 self-check failed");
}

int main(int count, char **arguments) {
    require(count == 3 || count == 4, "usage: replay VECTORS RESULTS [AGE]");
    check_itself();
    FILE *in = fopen(arguments[1], "rb"), *out = fopen(arguments[2], "wb");
    header head;
    require(in && out, "cannot open the files");
    require(fread(&head, sizeof head, 1, in) == 1 && memcmp(head.magic, MAGIC, 8) == 0,
            "not a file of golden vectors for this setting of EMDD_SEQUENTIAL");
    require(head.identity == EMDD_MODEL_IDENTITY, "the vectors are of another model");
    head.values = 0;
    fwrite(&head, sizeof head, 1, out);
    if (count == 4) make_old(strtoull(arguments[3], NULL, 10), head.precision);

    uint8_t flags[FLAGS], expected[EXPECTED_BYTES];
    while (fread(flags, 1, FLAGS, in) == FLAGS) {
        require(fread(expected, sizeof expected, 1, in) == 1, "the vectors are cut short");
        if (flags[RESET]) emdd_reset(&state);
#ifdef BREAK_OFF
        break_off(in, head.precision);
#endif
        flags[FAULT] = push_frame(in, head.precision) == EMDD_FAULT;
        write_result(out, flags);
    }
    require(fclose(in) == 0 && fclose(out) == 0, "cannot write the results");
    return 0;
}
