/* Reads OFF and ON events off one channel's rows, and adds up what the gauges need of them.
 * gen1c_mdd/efficient/decoder.py is the specification. Both precisions work in int16 steps. */
#include "internal.h"

#if EMDD_SEQUENTIAL

#define INT16_LIMIT 32767
#define DECAY_BITS 8
/* Adding 1.5 * 2^23 rounds a float to a whole number, halves to even, in its low bits. */
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4B400000

EMDD_INLINE int32_t clamped(int32_t value, int32_t least, int32_t most) {
    return value < least ? least : value > most ? most : value;
}

/* Any float gives a level in range, NaN too. Such a frame is a fault, and is never scored. */
EMDD_INLINE int32_t level_of(float steps) {
    const emdd_word rounded = {.real = steps + ROUNDER};
    return clamped(rounded.level, ROUNDER_BITS - INT16_LIMIT, ROUNDER_BITS + INT16_LIMIT) -
           ROUNDER_BITS;
}

static void add_product(emdd_products *sums, int32_t product) {
    sums->total += product;
    sums->squares += product * product;
}

EMDD_INLINE void decode_row(emdd_state *state, const void *row, emdd_precision precision) {
    const emdd_decoder *decoder = &state->model->decoder;
    emdd_gauges *gauges = &state->gauges;
    const int8_t *polarities = decoder->polarities + EMDD_TABLE_ENTRIES / 2;
    const int32_t decay = decoder->decay;
    const float steps_per_unit = precision == EMDD_FLOAT32 ? 1 / emdd_scale(state) : 0;
    const uint32_t columns = state->layer->valid_columns, first = state->row * columns;
    for (uint32_t x = 0; x < columns; x++) {
        int32_t carried = 0, halves[2] = {0, 0}; /* ON less OFF events */
        EMDD_UNROLL
        for (uint32_t bin = 0; bin < EMDD_BINS; bin++) {
            const uint32_t at = x * EMDD_BINS + bin;
            const int32_t level = precision == EMDD_FLOAT32
                                      ? level_of(((const float *)row)[at] * steps_per_unit)
                                      : ((const int16_t *)row)[at];
            const int32_t step = level - carried - decoder->rest[bin];
            carried = level * decay >> DECAY_BITS;
            if (EMDD_RARELY(step != 0)) {
                const int32_t polarity =
                    polarities[clamped(step, -EMDD_TABLE_ENTRIES / 2, EMDD_TABLE_ENTRIES / 2 - 1)];
                if (polarity != 0) gauges->frame.events[polarity > 0][bin]++;
                halves[bin >= EMDD_BINS / 2] += polarity;
            }
        }
        gauges->late[first + x] = (int8_t)halves[1];
        if (halves[0] != 0) {
            add_product(&gauges->frame.within, halves[0] * halves[1]);
            add_product(&gauges->frame.across, halves[0] * gauges->scored_late[first + x]);
        }
    }
}

void emdd_decode_row_f32(emdd_state *state, const void *row) {
    decode_row(state, row, EMDD_FLOAT32);
}

void emdd_decode_row_i16(emdd_state *state, const void *row) { decode_row(state, row, EMDD_INT16); }

#endif
