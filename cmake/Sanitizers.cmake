# Builds everything with the sanitizers that WIMBLE_SANITIZE names.
add_compile_options(-fsanitize=${WIMBLE_SANITIZE} -fno-sanitize-recover=all)
add_compile_definitions(WIMBLE_SANITIZED)
add_link_options(-fsanitize=${WIMBLE_SANITIZE})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-deprecated-declarations)  # It reports GCC 12's own headers.
  if(WIMBLE_SANITIZE STREQUAL "address,undefined")
    # These make the instrumented code smaller, and far quicker to compile. ASan covers the dropped
    # checks but for calls through the wrong type, and prints a trap's stack given handle_sigill=1.
    # LLVM's fast register allocator would save more, but at -O1 it miscompiles exception cleanups.
    add_compile_options(-fsanitize-address-outline-instrumentation -fsanitize-trap=undefined
                        -fno-sanitize=vptr,null,object-size,function)
  endif()
endif()
