# Each program prints its own man page and bash completion, from its option table.

function(pact_install_usage program)
    if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
        message(STATUS "No man page or completion for ${program}: "
                       "set CMAKE_CROSSCOMPILING_EMULATOR to have them")
        return()
    endif()

    set(script ${PROJECT_BINARY_DIR}/usage/${program})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/usage)
    add_custom_command(OUTPUT ${script}.1 ${script}
        COMMAND ${program} --man-page > ${script}.1
        COMMAND ${program} --bash-completion > ${script}
        DEPENDS ${program} VERBATIM)
    add_custom_target(${program}-usage ALL DEPENDS ${script}.1 ${script})
    install(FILES ${script}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()
