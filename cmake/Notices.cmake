# Runs at install time; see wimble_install_notices. A missing notice is a warning, or an error if
# the environment has WIMBLE_NEED_NOTICES.
cmake_policy(VERSION 3.25)
cmake_path(APPEND CMAKE_INSTALL_PREFIX "${destination}" OUTPUT_VARIABLE notices)
set(missing "")

# Installs the first file that the patterns match, and the licences that it refers to.
macro(install_notice name)
  set(found "")
  foreach(pattern IN ITEMS ${ARGN})
    file(GLOB matches "${pattern}")
    list(APPEND found ${matches})
  endforeach()
  if(found)
    list(GET found 0 notice)
    file(REAL_PATH "${notice}" notice)
    file(INSTALL "${notice}" DESTINATION "${notices}" RENAME ${name}.txt)
    file(READ "${notice}" text)
    string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" licences "${text}")
    foreach(licence IN LISTS licences)
      if(EXISTS ${licence})
        cmake_path(GET licence FILENAME title)
        file(REAL_PATH ${licence} contents)
        file(INSTALL ${contents} DESTINATION "${notices}/common-licenses" RENAME ${title})
      else()
        list(APPEND missing "${name}, which refers to ${licence}")
      endif()
    endforeach()
  else()
    string(JOIN " or " places ${ARGN})
    list(APPEND missing "${name}, expected at ${places}")
  endif()
endmacro()

foreach(package IN LISTS packages)
  # One package's folder may be a link to another's, which was installed already and not unpacked.
  set(owner ${package})
  if(IS_SYMLINK "${unpacked}/usr/share/doc/${package}")
    file(READ_SYMLINK "${unpacked}/usr/share/doc/${package}" owner)
  endif()
  install_notice(${package}
    "${unpacked}/usr/share/doc/${owner}/copyright" /usr/share/doc/${owner}/copyright)
endforeach()

# Shared libraries may need others, as a later RE2 needs Abseil. The C and C++ runtimes never ship.
file(GLOB folders LIST_DIRECTORIES true "${unpacked}/usr/lib/*-linux-*")
file(GET_RUNTIME_DEPENDENCIES MODULES "${module}" DIRECTORIES ${folders}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries UNRESOLVED_DEPENDENCIES_VAR unresolved)
foreach(library IN LISTS libraries unresolved)
  # Debian has libcctz.so.2 in libcctz2, libre2.so.9 in libre2-9, and libabsl_x.so.N in libabslN.
  cmake_path(GET library FILENAME soname)
  string(REGEX MATCH "^[^_.]*" stem ${soname})
  string(REGEX REPLACE "^.*\\.so\\.?" "" version ${soname})
  string(REGEX REPLACE "([0-9])$" "\\1-" start ${stem})
  install_notice(${stem}
    "${unpacked}/usr/share/doc/${start}${version}*/copyright" /usr/share/doc/${start}${version}*/copyright)
endforeach()

foreach(entry IN LISTS others)
  string(REGEX MATCH "([^=]*)=(.*)" _ "${entry}")
  install_notice(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
endforeach()

if(missing)
  list(REMOVE_DUPLICATES missing)
  list(JOIN missing "\n  " lines)
  set(severity WARNING)
  if(DEFINED ENV{WIMBLE_NEED_NOTICES})
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "These third-party licence notices are missing:\n  ${lines}\n"
    "Do not distribute this build. If the system drops /usr/share/doc, stop dpkg from excluding it "
    "and reinstall the packages.")
endif()
