#include "session.h"

enum { ALARM = 1, WINDOW_COMPLETE = 2, FAULT = 4, SEQUENTIAL = 8 };

void emdd_session_status(const emdd_session *session, uint16_t branches, emdd_word *packet) {
    static const emdd_result no_result;
    const emdd_result *result =
        session->state == EMDD_RUNNING ? emdd_last_result(&session->monitor) : &no_result;
    const bool scored = result->frames > 0;
    const uint32_t flags = (result->alarm ? ALARM : 0u) |
                           (result->window_complete && !session->fault ? WINDOW_COMPLETE : 0u) |
                           (session->fault ? FAULT : 0u) | (EMDD_SEQUENTIAL ? SEQUENTIAL : 0u);

    emdd_word *word = packet + EMDD_HEADER_WORDS;
    word++->bits = (uint32_t)session->state | (uint32_t)session->outcome << 8 |
                   (uint32_t)session->platform->chip << 16 | flags << 24;
    word++->bits = session->capacity | (uint32_t)branches << 16;
    word++->bits = session->platform->clock_hz;
    word++->bits = session->check_cycles[EMDD_FLOAT32];
    word++->bits = session->check_cycles[EMDD_INT16];
    word++->bits = session->damaged;
    word++->bits = (uint32_t)result->frames;
    word++->bits = session->latest_frame.scoring;
    word++->bits = session->latest_frame.busy;
    word++->real = scored ? result->score : 0.0f;
    word++->real = scored ? result->window_mean : 0.0f;
    for (size_t index = 0; index < branches; index++) {
        word++->real = scored ? result->branches[index] : 0.0f;
    }
#if EMDD_SEQUENTIAL
    const emdd_sequential *sequential = emdd_last_sequential(&session->monitor);
    word++->bits = scored ? sequential->standing : 0u;
    word++->bits = scored ? (uint32_t)sequential->onset : 0u;
    for (size_t index = 0; index < EMDD_SEQUENTIAL_BRANCHES; index++) {
        word++->real = scored ? sequential->branches[index] : 0.0f;
    }
#endif

    const emdd_header header = {EMDD_PROTOCOL_VERSION, EMDD_KIND_STATUS,
                                (uint16_t)EMDD_STATUS_BYTES(branches), session->next_sequence,
                                session->model->identity};
    emdd_packet_seal(packet, &header, session->platform->crc);
}
