# Runs at install time; see wimble_bundle_unpacked_libraries.
file(GLOB folders LIST_DIRECTORIES true "${unpacked}/usr/lib/*-linux-*")
file(GET_RUNTIME_DEPENDENCIES MODULES "${module}" DIRECTORIES ${folders}
  RESOLVED_DEPENDENCIES_VAR libraries UNRESOLVED_DEPENDENCIES_VAR unresolved)
foreach(library IN LISTS libraries)
  cmake_path(IS_PREFIX unpacked "${library}" NORMALIZE is_unpacked)
  if(is_unpacked)
    # A wheel holds no links, so the file itself takes the name that the module asks for.
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" contents)
    file(INSTALL "${contents}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${destination}" RENAME ${name})
  endif()
endforeach()
