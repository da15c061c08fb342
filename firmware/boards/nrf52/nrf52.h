/* What the nRF52's drivers share. Pins from 32 on are those of port 1. */
#ifndef EMDD_NRF52_H
#define EMDD_NRF52_H

#include "cortex_m.h"

#define GPIO(pin, offset) REGISTER(0x50000000u + 0x300u * ((pin) / 32u) + (offset))
#define GPIO_OUTSET(pin) GPIO(pin, 0x508u)
#define GPIO_PIN_CNF(pin) GPIO(pin, 0x700u + 4u * ((pin) % 32u))
#define PIN_INPUT 0u
#define PIN_OUTPUT BIT(0)
#define PIN_PULL_DOWN (1u << 2)
#define PIN_PULL_UP (3u << 2)
#define PIN_HIGH_DRIVE (3u << 8)

/* The nRF52840 DK's Arduino pins D10 to D13. */
#define SPI_CS_PIN 44u
#define SPI_MOSI_PIN 45u
#define SPI_MISO_PIN 46u
#define SPI_SCK_PIN 47u

#ifdef EMDD_SPI_CONTROLLER_HZ
#define SPI(offset) REGISTER(0x4002F000u + (offset)) /* SPIM3 */
#define SPI_INTERRUPT 47
#define SPI_PSEL_MOSI SPI(0x50Cu)
#define SPI_PSEL_MISO SPI(0x510u)
#define SPI_EVENTS_DONE SPI(0x118u) /* END */
#define SPI_INTEN_DONE BIT(6)
#define SPI_ENABLED 7u
#else
#define SPI(offset) REGISTER(0x40004000u + (offset)) /* SPIS1 */
#define SPI_INTERRUPT 4
#define SPI_PSEL_MISO SPI(0x50Cu)
#define SPI_PSEL_MOSI SPI(0x510u)
#define SPI_EVENTS_DONE SPI(0x128u) /* ACQUIRED */
#define SPI_INTEN_DONE BIT(10)
#define SPI_ENABLED 2u
#endif

/* Both have these at the same offsets. */
#define SPI_INTENSET SPI(0x304u)
#define SPI_ENABLE SPI(0x500u)
#define SPI_PSEL_SCK SPI(0x508u)
#define SPI_PSEL_CSN SPI(0x514u)
#define SPI_RXD_PTR SPI(0x534u)
#define SPI_RXD_MAXCNT SPI(0x538u)
#define SPI_RXD_AMOUNT SPI(0x53Cu)
#define SPI_TXD_PTR SPI(0x544u)
#define SPI_TXD_MAXCNT SPI(0x548u)

/* EasyDMA reaches only RAM, and on this chip moves up to 65535 bytes. */
static inline void emdd_nrf52_spi_lend(const emdd_exchange *exchange) {
    SPI_RXD_PTR = (uint32_t)exchange->receive;
    SPI_RXD_MAXCNT = exchange->receive_bytes;
    SPI_TXD_PTR = (uint32_t)exchange->send;
    SPI_TXD_MAXCNT = exchange->send_bytes;
    emdd_barrier();
}

/* The pins' directions and the settings of one role, from spi_target.c or spi_controller.c. */
void emdd_nrf52_spi_configure(void);
void emdd_nrf52_spi_open(void);
void emdd_nrf52_spi_interrupt(void);

#endif
