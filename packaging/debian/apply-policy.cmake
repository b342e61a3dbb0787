# Runs in CPack, on the staged components. Debian policy requires a copyright file and a changelog in
# each package, and compressed man pages.
set(ENV{LC_ALL} C)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER ${component} upper_component)
  set(share ${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share)
  set(directory ${share}/doc/${CPACK_DEBIAN_${upper_component}_PACKAGE_NAME})
  file(COPY ${CPACK_TINE_COPYRIGHT_FILE} DESTINATION ${directory})
  file(WRITE ${directory}/changelog "tine (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * CHANGELOG.md in the source tree lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
  file(GLOB man_pages ${share}/man/*/*)
  execute_process(COMMAND gzip -9n ${directory}/changelog ${man_pages} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# A cross pkg-config searches only the multiarch directory, which is one level deeper.
set(lib ${CPACK_TEMPORARY_DIRECTORY}/development/usr/lib)
if(CPACK_TINE_MULTIARCH AND EXISTS ${lib}/pkgconfig/tine.pc)
  file(READ ${lib}/pkgconfig/tine.pc text)
  string(REPLACE "{pcfiledir}" "{pcfiledir}/.." text "${text}")
  file(WRITE ${lib}/${CPACK_TINE_MULTIARCH}/pkgconfig/tine.pc "${text}")
  file(REMOVE_RECURSE ${lib}/pkgconfig)
endif()
