/* SPIM3 of the nRF52840, in mode 0: the only way past 8 MHz. The board clocks one exchange of a
 * full buffer whenever it has one free, and the sender, an SPI target, must always be ready. */
#include "nrf52.h"

#if EMDD_NRF == 52840 && defined EMDD_SPI_CONTROLLER_HZ

#if EMDD_SPI_CONTROLLER_HZ == 16000000
#define FREQUENCY_CODE 0x0A000000u
#elif EMDD_SPI_CONTROLLER_HZ == 32000000
#define FREQUENCY_CODE 0x14000000u
#else
#error "EMDD_SPI_CONTROLLER_HZ must be 16000000 or 32000000."
#endif

#define TASKS_START SPI(0x010u)
#define FREQUENCY SPI(0x524u)
#define CSNDUR SPI(0x564u)

#define SELECT_CYCLES 64u /* 1 us around the clock, and between exchanges */

/* Anomaly 198: what SPIM3 sends is corrupted if the processor uses the same block of RAM, unless
 * the block's bit is set here. Blocks are 8 KB, and all from the ninth on share one bit. */
#define ANOMALY_198_BLOCKS REGISTER(0x40000E00u)

static uint32_t block_bit(const uint8_t *byte) {
    const uint32_t block = ((uint32_t)byte - 0x20000000u) / 8192u;
    return BIT(block < 8u ? block : 8u);
}

void emdd_nrf52_spi_configure(void) {
    GPIO_OUTSET(SPI_CS_PIN) = BIT(SPI_CS_PIN % 32u);
    GPIO_PIN_CNF(SPI_CS_PIN) = PIN_OUTPUT | PIN_HIGH_DRIVE;
    GPIO_PIN_CNF(SPI_SCK_PIN) = PIN_OUTPUT | PIN_HIGH_DRIVE;
    GPIO_PIN_CNF(SPI_MOSI_PIN) = PIN_OUTPUT | PIN_HIGH_DRIVE;
    GPIO_PIN_CNF(SPI_MISO_PIN) = PIN_INPUT | PIN_PULL_DOWN;
    FREQUENCY = FREQUENCY_CODE;
    CSNDUR = SELECT_CYCLES;
}

void emdd_board_spi_arm(void) {
    emdd_exchange exchange;
    if (!emdd_app_spi_begin(&exchange)) {
        return;
    }
    ANOMALY_198_BLOCKS =
        block_bit(exchange.send) | block_bit(exchange.send + exchange.send_bytes - 1u);
    emdd_nrf52_spi_lend(&exchange);
    TASKS_START = 1;
}

#endif
