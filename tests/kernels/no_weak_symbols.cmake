# Fails if one of OBJECTS defines a weak function or variable. The linker keeps any one copy of such
# a symbol, so code built for AVX-512 could end up running on every processor.
execute_process(COMMAND ${NM} --defined-only --demangle --print-file-name ${OBJECTS}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "KernelsFor")
  message(FATAL_ERROR "These are not the kernels' objects: ${OBJECTS}")
endif()
string(REGEX MATCHALL "[^\n]*:[0-9a-f]+ [WVu] [^\n]*" weak "${symbols}")
# The compiler's pointer to its exception handler is the same everywhere.
list(FILTER weak EXCLUDE REGEX "DW\\.ref\\.")
if(weak)
  list(JOIN weak "\n" lines)
  message(FATAL_ERROR "Give these internal linkage, or force them inline:\n${lines}")
endif()
