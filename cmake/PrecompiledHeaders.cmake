# Parsing the standard library and GoogleTest is over a third of a clean build, so it is done once
# a target. A compiler cache saves more, and cannot work with precompiled headers.
# The presets include this file right after project(); it acts once the targets exist.

function(wimble_precompile_headers)
  set(common <algorithm> <array> <atomic> <bit> <cmath> <functional> <list> <memory> <mutex>
    <numeric> <optional> <span> <string> <unordered_map> <vector> <fmt/core.h>)
  foreach(layer IN LISTS WIMBLE_LAYERS)
    if(TARGET wimble_${layer} AND NOT layer STREQUAL "kernels")
      target_precompile_headers(wimble_${layer} PRIVATE ${common})
    endif()
    if(TARGET ${layer}_test AND first_test)
      target_precompile_headers(${layer}_test REUSE_FROM ${first_test})
    elseif(TARGET ${layer}_test)
      target_precompile_headers(${layer}_test PRIVATE ${common} <random> <gtest/gtest.h>)
      set(first_test ${layer}_test)
    endif()
  endforeach()
endfunction()

if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  cmake_language(DEFER CALL wimble_precompile_headers)
endif()
