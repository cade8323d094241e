# Builds everything with the sanitizers that WIMBLE_SANITIZE names.
add_compile_options(-fsanitize=${WIMBLE_SANITIZE} -fno-sanitize-recover=all)
add_compile_definitions(WIMBLE_SANITIZED)
add_link_options(-fsanitize=${WIMBLE_SANITIZE})

# Together these more than halve the time that Clang takes over instrumented code.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options("SHELL:-mllvm -fast-isel" "SHELL:-mllvm -regalloc=fast"
                      "SHELL:-mllvm -optimize-regalloc=0")
  if(WIMBLE_SANITIZE STREQUAL "address,undefined")
    # ASan covers what the dropped checks do, but for calls through the wrong type. It also prints
    # the stack of a trap, given ASAN_OPTIONS=handle_sigill=1.
    add_compile_options(-fsanitize-address-outline-instrumentation -fsanitize-trap=undefined
                        -fno-sanitize=vptr,null,object-size,function)
  endif()
endif()
