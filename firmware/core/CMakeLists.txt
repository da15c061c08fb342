# The core as a library: add_subdirectory() this folder, link emdd::core, and compile the
# emdd_model.c that `gen1c export-c` wrote. The caller's toolchain sets the processor and FPU.
cmake_minimum_required(VERSION 3.16)
project(emdd LANGUAGES C)

option(EMDD_SEQUENTIAL "Add the sequential alarm, for a model exported with --sequential" OFF)

file(GLOB EMDD_SOURCES CONFIGURE_DEPENDS src/*.c)
add_library(emdd_core STATIC ${EMDD_SOURCES})
add_library(emdd::core ALIAS emdd_core)
target_include_directories(emdd_core PUBLIC include)
if(EMDD_SEQUENTIAL)
  target_compile_definitions(emdd_core PUBLIC EMDD_SEQUENTIAL=1)
endif()
set_target_properties(emdd_core PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

# The board images and the cycle estimates use these flags. Without fused multiply-adds, which are
# slower on a Cortex-M4 anyway, every processor gives the same bits.
set(EMDD_FLAGS -O2 -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  # -fno-fast-math keeps the checks for NaN in a build that has -ffast-math elsewhere.
  target_compile_options(emdd_core PRIVATE -fno-fast-math ${EMDD_FLAGS})
  target_link_libraries(emdd_core PUBLIC m)
endif()
