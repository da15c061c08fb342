/* What packets do to a monitor, and the status that says so. */
#ifndef EMDD_SESSION_H
#define EMDD_SESSION_H

#include "packet.h"

/* Of the payload. The sequential alarm adds five words. */
#define EMDD_STATUS_BYTES(branches) (4u * ((EMDD_SEQUENTIAL ? 16u : 11u) + (branches)))

typedef enum { EMDD_IDLE, EMDD_RUNNING, EMDD_SELF_CHECK_FAILED } emdd_session_state;

/* What became of the latest packet. */
typedef enum {
    EMDD_BOOTED,
    EMDD_POLLED,
    EMDD_TAKEN,
    EMDD_REPEATED, /* it had been taken before */
    EMDD_DAMAGED,
    EMDD_OUT_OF_ORDER,
    EMDD_WRONG_VERSION,
    EMDD_WRONG_MODEL,
    EMDD_NOT_RUNNING,
    EMDD_MALFORMED
} emdd_outcome;

/* A clock that counts the processor's cycles, modulo this mask plus one. */
#define EMDD_CYCLES_MASK 0xFFFFFFu

typedef struct {
    uint8_t chip;
    uint32_t clock_hz;
    uint32_t (*cycles)(void);
    emdd_crc_function crc;
} emdd_platform;

typedef struct {
    uint32_t scoring; /* in the core */
    uint32_t busy;    /* that, and checking the packets */
} emdd_cycles;

typedef struct {
    const emdd_platform *platform;
    const emdd_model *model;
    emdd_state monitor;
    uint16_t capacity; /* the longest payload, in bytes */

    emdd_session_state state;
    emdd_outcome outcome;
    emdd_precision precision;
    uint32_t next_sequence;
    size_t frame_bytes_left; /* 0 between frames */
    bool fault;              /* in the latest whole frame */
    uint32_t damaged;
    uint32_t check_cycles[2]; /* by precision */
    emdd_cycles so_far, latest_frame;
} emdd_session;

/* A session counts as having failed its self-check until it has passed. */
void emdd_session_init(emdd_session *session, const emdd_platform *platform,
                       const emdd_model *model, uint16_t capacity);

/* Sets up the monitor, and checks it in both precisions. `scratch` holds `capacity` bytes. */
void emdd_session_check(emdd_session *session, emdd_word *work, size_t work_bytes,
                        emdd_word *scratch);

/* Acts on `received` bytes, whatever they hold. */
void emdd_session_take(emdd_session *session, const emdd_word *packet, size_t received);

/* Notes bytes that were lost before they made a packet. */
void emdd_session_damaged(emdd_session *session);

/* Writes a status packet. `branches` is the model's count, which a corrupt model cannot give. */
void emdd_session_status(const emdd_session *session, uint16_t branches, emdd_word *packet);

#endif
