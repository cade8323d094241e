# Built against an installed Wimble: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(wimble_examples C CXX)

find_package(wimble CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(filter_to_table filter_to_table.c)
target_link_libraries(filter_to_table PRIVATE wimble::wimble)

add_executable(own_runtime own_runtime.cc)
target_compile_features(own_runtime PRIVATE cxx_std_20)
target_link_libraries(own_runtime PRIVATE wimble::static Threads::Threads)
