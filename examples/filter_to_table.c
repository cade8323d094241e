// Appends the rows of a file that pass a filter to a table.
//
//   cc filter_to_table.c $(pkg-config --cflags --libs wimble) -o filter_to_table
//   ./filter_to_table trips.vortex "tip > 10" generous.lance

#include <inttypes.h>
#include <stdio.h>
#include <wimble/wimble.h>

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s FILE FILTER TABLE\n", argv[0]);
    return 2;
  }
  const wimble_scan_options scan = {.size = sizeof scan, .filter = argv[2]};
  const wimble_write_options write = {.size = sizeof write, .mode = WIMBLE_APPEND};
  wimble_context* context = NULL;
  wimble_file* file = NULL;
  wimble_scanner* passing = NULL;
  wimble_table* table = NULL;
  wimble_scanner* everything = NULL;
  struct ArrowArrayStream rows;
  uint64_t count = 0;

  // Success is zero, so the first failure ends the chain. The write consumes the stream.
  const bool failed =
      wimble_context_create(NULL, &context) || wimble_file_open(context, argv[1], NULL, &file) ||
      wimble_file_scan(file, &scan, &passing) || wimble_scanner_read(passing, NULL, &rows) ||
      wimble_table_write(context, argv[3], &rows, &write, &table) ||
      wimble_table_scan(table, NULL, &everything) || wimble_scanner_count(everything, NULL, &count);
  if (failed) {
    fprintf(stderr, "%s\n", wimble_last_error());
  } else {
    printf("version %" PRIu64 " has %" PRIu64 " rows\n", wimble_table_version(table), count);
  }

  wimble_scanner_free(everything);
  wimble_table_free(table);
  wimble_scanner_free(passing);
  wimble_file_free(file);
  wimble_context_free(context);
  return failed;
}
