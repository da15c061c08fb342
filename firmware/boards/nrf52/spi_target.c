/* SPIS1 of the nRF52840, in mode 0, up to 8 MHz. Its DMA has the buffers while it holds a
 * semaphore; while the processor holds that, it ignores an exchange and sends zeros. */
#include "nrf52.h"

#if EMDD_NRF == 52840 && !defined EMDD_SPI_CONTROLLER_HZ

#define TASKS_RELEASE SPI(0x028u)
#define SHORTS SPI(0x200u)
#define SEMSTAT SPI(0x400u)

#define SHORTS_END_ACQUIRE BIT(2)
#define SEMSTAT_PROCESSOR 1u /* as after a reset */

void emdd_nrf52_spi_configure(void) {
    GPIO_PIN_CNF(SPI_CS_PIN) = PIN_INPUT | PIN_PULL_UP;
    GPIO_PIN_CNF(SPI_SCK_PIN) = PIN_INPUT | PIN_PULL_DOWN;
    GPIO_PIN_CNF(SPI_MOSI_PIN) = PIN_INPUT | PIN_PULL_DOWN;
    GPIO_PIN_CNF(SPI_MISO_PIN) = PIN_INPUT | PIN_HIGH_DRIVE; /* SPIS drives it while selected */
    SHORTS = SHORTS_END_ACQUIRE;
}

void emdd_board_spi_arm(void) {
    emdd_exchange exchange;
    if (SEMSTAT != SEMSTAT_PROCESSOR || !emdd_app_spi_begin(&exchange)) {
        return;
    }
    emdd_nrf52_spi_lend(&exchange);
    TASKS_RELEASE = 1;
}

#endif
