# The Debian package that cpack makes of everything that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pact authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "record, analyze and replay memory use on tiered memory")
set(CPACK_PACKAGE_DESCRIPTION
    "Samples which memory a program uses, simulates tiering policies offline at
any size of the fast tier, and applies the chosen schedule on a NUMA machine.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, fonts-liberation")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)

include(CPack)
