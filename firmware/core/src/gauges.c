/* The timing and seam gauges, from a frame's decoded events. gen1c_mdd/gauges has their reasons. */
#include "internal.h"

#if EMDD_SEQUENTIAL

#define STARVED_ONE_IN 5u          /* a bin is starved at this share of its polarity's mean */
#define MOST_MISSED_TENTHS 100000u /* of an event */

/* The most events that any bin has missed since it was last fed. */
static float missed_events(emdd_gauges *gauges) {
    uint32_t most = 0;
    for (int polarity = 0; polarity < 2; polarity++) {
        const uint16_t *events = gauges->frame.events[polarity];
        uint32_t *missed = gauges->missed_tenths[polarity], mean_tenths = 0;
        for (int bin = 0; bin < EMDD_BINS; bin++) mean_tenths += events[bin];
        for (int bin = 0; bin < EMDD_BINS; bin++) {
            const uint32_t fed_tenths = events[bin] * STARVED_ONE_IN * EMDD_BINS;
            missed[bin] = fed_tenths > mean_tenths ? 0 : missed[bin] + mean_tenths - fed_tenths;
            if (missed[bin] > MOST_MISSED_TENTHS) missed[bin] = MOST_MISSED_TENTHS;
            if (missed[bin] > most) most = missed[bin];
        }
    }
    return (float)most / EMDD_BINS;
}

/* The sum of products, in its standard deviations if their signs were random. */
static float agreement(emdd_products sums) {
    return (float)sums.total / emdd_square_root((float)(sums.squares + 1));
}

/* Evidence that OFF and ON changed places at the start of this frame; negative if they did not. */
static float broken_pattern(emdd_gauges *gauges) {
    const float before = gauges->within;
    gauges->within = agreement(gauges->frame.within);
    /* The next frame fills the other map, so that this one outlives a fault. */
    int8_t *spare = gauges->scored_late;
    gauges->scored_late = gauges->late;
    gauges->late = spare;
    return -agreement(gauges->frame.across) * (gauges->within + before) * 0.5f;
}

void emdd_read_gauges(emdd_gauges *gauges, float values[EMDD_SEQUENTIAL_BRANCHES]) {
    values[EMDD_TIMING] = missed_events(gauges);
    values[EMDD_SEAM] = broken_pattern(gauges);
}

#endif
