# One Debian package, with the command and the C library.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The fitline authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/deb)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/deb-layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A command and a C library that fit linear models to files of any length,
with robust errors, penalties, predictions and figures.")
# Loaded only when a file needs them, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libexpat1, libgif7, libpng16-16 | libpng16-16t64, libminizip1 | libminizip1t64, libreadstat1 | libreadstat1t64")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, fonts-dejavu-core, tzdata")
# Fonts for Hangul, and what the static library is linked with.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fonts-nanum, libcctz-dev, libisal-dev, libjansson-dev, libutf8proc-dev, libzstd-dev")
file(WRITE ${PROJECT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
