# A toolchain file for arm64. PACT_SYSROOT in the environment names its libraries.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_SYSROOT $ENV{PACT_SYSROOT})
find_program(PACT_QEMU qemu-aarch64 REQUIRED NO_CMAKE_FIND_ROOT_PATH)
# Not qemu's -L, which makes the sysroot stand for "/" and so hides /tmp from a walk of the path.
set(CMAKE_CROSSCOMPILING_EMULATOR ${PACT_QEMU} ${CMAKE_SYSROOT}/lib/ld-linux-aarch64.so.1
    --library-path ${CMAKE_SYSROOT}/lib/aarch64-linux-gnu:${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)

set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
