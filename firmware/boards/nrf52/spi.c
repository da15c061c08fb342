/* What SPI on the nRF52840 does in both roles, as a target and as the controller. */
#include "nrf52.h"

#if EMDD_NRF == 52840

void emdd_nrf52_spi_open(void) {
    emdd_nrf52_spi_configure();
    SPI_PSEL_CSN = SPI_CS_PIN;
    SPI_PSEL_SCK = SPI_SCK_PIN;
    SPI_PSEL_MOSI = SPI_MOSI_PIN;
    SPI_PSEL_MISO = SPI_MISO_PIN;
    SPI_INTENSET = SPI_INTEN_DONE;
    SPI_ENABLE = SPI_ENABLED;
    emdd_enable_interrupt(SPI_INTERRUPT);
}

void emdd_nrf52_spi_interrupt(void) {
    if (SPI_EVENTS_DONE) {
        emdd_write_and_wait(&SPI_EVENTS_DONE, 0);
        emdd_app_spi_end(SPI_RXD_AMOUNT);
        emdd_board_spi_arm();
    }
}

#endif
