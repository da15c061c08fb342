# cmake -S firmware -B BUILD -DEMDD_MODEL=DIR [-DEMDD_BOARD=BOARD] [-DEMDD_SEQUENTIAL=ON]
#
# With a board, named as in platformio.ini, this builds firmware.elf and firmware.hex. Without one
# it builds emdd_board, the same application as a program for this computer.
cmake_minimum_required(VERSION 3.16)

set(EMDD_MODEL "${CMAKE_CURRENT_SOURCE_DIR}/model" CACHE PATH "A folder that gen1c export-c wrote")
set(EMDD_BOARD host CACHE STRING "host, or an environment of platformio.ini")
option(EMDD_SANITIZE "On the host, check addresses and undefined behaviour" OFF)
option(EMDD_FUZZ "On the host, with Clang, also build emdd_fuzz" OFF)

if(NOT EXISTS "${EMDD_MODEL}/emdd_model.h" OR NOT EXISTS "${EMDD_MODEL}/emdd_model.c")
  message(FATAL_ERROR "${EMDD_MODEL}: holds no exported model; run `gen1c export-c MONITOR "
                      "--out DIR`, and pass -DEMDD_MODEL=DIR")
endif()

set(cpu -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16)
if(EMDD_BOARD STREQUAL "disco_l475vg_iot01a")
  set(folders stm32 stm32l475)
  set(script stm32l475/stm32l475.ld)
elseif(EMDD_BOARD STREQUAL "genericSTM32F103RE")
  set(cpu -mcpu=cortex-m3 -mthumb)
  set(folders stm32 stm32f103)
  set(script stm32f103/stm32f103.ld)
elseif(EMDD_BOARD MATCHES "^nrf(52|52833|52840)_dk$")
  string(REGEX REPLACE "^52$" 52832 nrf ${CMAKE_MATCH_1})
  set(folders nrf52)
  set(script nrf52/nrf${nrf}.ld)
elseif(NOT EMDD_BOARD STREQUAL "host")
  message(FATAL_ERROR "There is no board ${EMDD_BOARD}; choose host, disco_l475vg_iot01a, "
                      "genericSTM32F103RE, nrf52840_dk, nrf52_dk or nrf52833_dk")
endif()
if(script AND NOT CMAKE_TOOLCHAIN_FILE)
  set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/cmake/arm-none-eabi.cmake")
endif()

project(emdd_firmware LANGUAGES C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-O2 -g -Wall -Wextra -Wconversion -pedantic -Werror)

if(script)
  add_compile_options(${cpu} -ffunction-sections -fdata-sections)
elseif(EMDD_SANITIZE OR EMDD_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(EMDD_FUZZ)
  # Tracing comparisons takes most of the time, and helps only where a header's fields are read.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  set_source_files_properties(link/session.c PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()

add_subdirectory(core)
file(GLOB sources CONFIGURE_DEPENDS app/*.c link/*.c)
include_directories(app link "${EMDD_MODEL}")
link_libraries(emdd::core)

if(script)
  foreach(folder cortex_m ${folders})
    file(GLOB drivers CONFIGURE_DEPENDS boards/${folder}/*.c)
    list(APPEND sources ${drivers})
    include_directories(boards/${folder})
  endforeach()
  set(boards "${CMAKE_CURRENT_SOURCE_DIR}/boards")
  add_executable(firmware ${sources})
  target_compile_definitions(firmware PRIVATE $<$<BOOL:${nrf}>:EMDD_NRF=${nrf}>)
  target_link_options(firmware PRIVATE ${cpu} -nostartfiles --specs=nano.specs -Wl,--gc-sections
                      "-L${boards}/cortex_m" "-T${boards}/${script}")
  set_target_properties(firmware PROPERTIES SUFFIX .elf
                        LINK_DEPENDS "${boards}/${script};${boards}/cortex_m/sections.ld")
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_custom_command(TARGET firmware POST_BUILD VERBATIM
                     COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/stamp.py" firmware.elf
                     COMMAND "${CMAKE_OBJCOPY}" -O ihex firmware.elf firmware.hex)
else()
  include_directories(boards/host)
  add_library(emdd_app OBJECT ${sources} boards/host/board.c)
  add_executable(emdd_board boards/host/main.c $<TARGET_OBJECTS:emdd_app>)
  if(EMDD_FUZZ)
    add_executable(emdd_fuzz tests/link/fuzz.c $<TARGET_OBJECTS:emdd_app>)
    target_link_options(emdd_fuzz PRIVATE -fsanitize=fuzzer)
  endif()
endif()
