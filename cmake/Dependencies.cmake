# Finds the libraries that Wimble builds on. The system's copies come first. On Debian and Ubuntu,
# missing ones are unpacked into the build folder, which changes nothing on the system.

set(WIMBLE_UNPACKED "${CMAKE_BINARY_DIR}/dependencies")
list(APPEND CMAKE_PREFIX_PATH "${WIMBLE_UNPACKED}/usr")

# Each entry is a Debian package and a file that it provides.
set(wimble_packages
  flatbuffers-compiler=flatc
  libcctz-dev=cctz/time_zone.h
  libcurl4-openssl-dev=curl/curl.h
  libexpat1-dev=expat.h
  libflatbuffers-dev=flatbuffers/flatbuffers.h
  libfmt-dev=fmt/core.h
  libhwy-dev=hwy/highway.h
  liblz4-dev=lz4.h
  libprotozero-dev=protozero/pbf_reader.hpp
  libre2-dev=re2/re2.h
  libutf8proc-dev=utf8proc.h
  libxxhash-dev=xxhash.h
  libzstd-dev=zstd.h
  nlohmann-json3-dev=nlohmann/json.hpp)
# The libraries so far are part of the product, so their licence notices go with it.
list(TRANSFORM wimble_packages REPLACE "=.*" "" OUTPUT_VARIABLE WIMBLE_SHIPPED_PACKAGES)
list(FILTER WIMBLE_SHIPPED_PACKAGES INCLUDE REGEX "-dev$")
if(WIMBLE_TESTS)
  list(APPEND wimble_packages libgtest-dev=gtest/gtest.h)
endif()
if(WIMBLE_BENCHMARKS)
  list(APPEND wimble_packages libbenchmark-dev=benchmark/benchmark.h)
endif()

# Sets WIMBLE_FOUND_<package> for each package that is present, and lists the others in `missing`.
function(wimble_find_packages missing)
  set(absent "")
  foreach(entry IN LISTS wimble_packages)
    string(REGEX MATCH "(.*)=(.*)" _ "${entry}")
    set(package ${CMAKE_MATCH_1})
    set(provided ${CMAKE_MATCH_2})
    if(package MATCHES "-dev$")
      find_path(WIMBLE_FOUND_${package} ${provided}
        PATH_SUFFIXES ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
    else()
      find_program(WIMBLE_FOUND_${package} ${provided})
    endif()
    if(NOT WIMBLE_FOUND_${package})
      list(APPEND absent ${package})
    endif()
  endforeach()
  set(${missing} "${absent}" PARENT_SCOPE)
endfunction()

wimble_find_packages(missing)
find_program(WIMBLE_APT_GET apt-get)
if(missing AND WIMBLE_APT_GET)
  list(JOIN missing " " names)
  message(STATUS "Unpacking into the build folder: ${names}")
  execute_process(COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/unpack-debs.sh" "${WIMBLE_UNPACKED}" ${missing})
  wimble_find_packages(missing)
endif()
if(missing)
  list(JOIN missing " " names)
  message(FATAL_ERROR "Install these packages, or your system's equivalents: ${names}")
endif()

set(WIMBLE_FLATC "${WIMBLE_FOUND_flatbuffers-compiler}")

add_library(wimble_dependencies INTERFACE)
foreach(entry IN LISTS wimble_packages)
  if(NOT entry MATCHES "curl" AND entry MATCHES "(.*-dev)=")
    set(folder "${WIMBLE_FOUND_${CMAKE_MATCH_1}}")
    target_include_directories(wimble_dependencies SYSTEM INTERFACE "${folder}")
  endif()
endforeach()

if(NOT WIMBLE_HEADERS_ONLY)
  # Static where Debian's archive can go into a shared module; RE2's cannot, and CCTZ has none.
  find_library(WIMBLE_ZSTD NAMES libzstd.a zstd REQUIRED)
  find_library(WIMBLE_LZ4 NAMES liblz4.a lz4 REQUIRED)
  find_library(WIMBLE_UTF8PROC NAMES libutf8proc.a utf8proc REQUIRED)
  find_library(WIMBLE_EXPAT NAMES libexpat.a expat REQUIRED)
  find_library(WIMBLE_RE2 re2 REQUIRED)
  find_library(WIMBLE_CCTZ cctz REQUIRED)
  find_package(Threads REQUIRED)
  set(WIMBLE_LIBRARIES
    ${WIMBLE_ZSTD} ${WIMBLE_LZ4} ${WIMBLE_UTF8PROC} ${WIMBLE_EXPAT} ${WIMBLE_RE2} ${WIMBLE_CCTZ})
  target_link_libraries(wimble_dependencies INTERFACE ${WIMBLE_LIBRARIES}
    Threads::Threads ${CMAKE_DL_LIBS})
endif()

# Installs, into `destination`, the shared libraries that `target` takes from the build folder
# rather than from the system.
function(wimble_bundle_unpacked_libraries target destination)
  install(CODE "
    set(module \"$<TARGET_FILE:${target}>\")
    set(unpacked \"${WIMBLE_UNPACKED}\")
    set(destination \"${destination}\")
    include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/BundleLibraries.cmake\")")
endfunction()

# Installs, into `destination`, the licence notices of the packages above, of the shared libraries
# that `target` needs, and of OTHERS, each given as NAME=PATTERN. Further arguments go to install().
function(wimble_install_notices target destination)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" OTHERS)
  install(CODE "
    set(module \"$<TARGET_FILE:${target}>\")
    set(unpacked \"${WIMBLE_UNPACKED}\")
    set(destination \"${destination}\")
    set(packages \"${WIMBLE_SHIPPED_PACKAGES}\")
    set(others \"${given_OTHERS}\")
    include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Notices.cmake\")" ${given_UNPARSED_ARGUMENTS})
endfunction()
