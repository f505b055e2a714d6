# What works on a live x86-64 process: pact-record, pact-replay and the library that they preload.

pact_room(replay common)

pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)
pact_room(record common PkgConfig::ELFUTILS ${ZYDIS_LIBRARY} ${PFM_LIBRARY}
          -l:libstdc++.so.6) # for its demangler

# The library that reports allocations from inside a workload. Exceptions pass through it.
file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.c)
add_library(pact-allocations MODULE ${preload_sources})
set_target_properties(pact-allocations PROPERTIES C_VISIBILITY_PRESET hidden)
# Without lines, a report names the library, and its variables are not taken for the workload's.
target_compile_options(pact-allocations PRIVATE -g0 -fno-builtin -fasynchronous-unwind-tables
                       -fno-sanitize=all)
target_link_options(pact-allocations PRIVATE -fno-sanitize=all LINKER:-z,now)
target_link_libraries(pact-allocations PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS pact-allocations DESTINATION ${CMAKE_INSTALL_LIBDIR}/pact)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/pact)
set_property(SOURCE common/target/tracker.c PROPERTY COMPILE_DEFINITIONS
             PACT_BIN_TO_LIB="${bin_to_lib}")
add_dependencies(pact-record pact-allocations)
add_dependencies(pact-replay pact-allocations)
