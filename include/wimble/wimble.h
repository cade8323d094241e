// Wimble's C API, which is its stable ABI. docs/embedding.md is the guide.
//
// - A function that can fail returns a status, and leaves its outputs alone if it does.
// - A struct starts with its own size, so that it can grow. Every other member may be zero, which
//   is its default, and a null pointer to options stands for all their defaults.
// - Arguments are borrowed for the call, but an Arrow stream is always consumed.
// - Handles are immutable and thread-safe, keep alive what they need, and are freed in any order.
// - Text is UTF-8. Lists of strings end with a null pointer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arrow.h"

#define WIMBLE_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define WIMBLE_SIZE(type) size_t size = sizeof(type)
extern "C" {
#else
#define WIMBLE_SIZE(type) size_t size
#endif

// ---- Errors

typedef enum wimble_status {
  WIMBLE_OK = 0,
  WIMBLE_INVALID_ARGUMENT = 1,
  WIMBLE_NOT_FOUND = 2,
  WIMBLE_CORRUPT = 3,
  WIMBLE_UNSUPPORTED = 4,
  WIMBLE_LIMIT = 5,     // Past the memory limit, or a stated limit of size or nesting.
  WIMBLE_CONFLICT = 6,  // Another writer got there first.
  WIMBLE_STORAGE = 7,
  WIMBLE_COMMIT_UNKNOWN = 8,  // The commit may or may not have landed. Do not retry it blindly.
  WIMBLE_CANCELLED = 9,
  WIMBLE_INTERNAL = 10
} wimble_status;

// What the last call that failed on this thread says of it. Valid until the thread's next call.
WIMBLE_API const char* wimble_last_error(void);
// For a storage callback to say why it is about to fail.
WIMBLE_API void wimble_set_error(const char* message);
WIMBLE_API const char* wimble_version(void);

// ---- What the host may supply
//
// Callbacks may be called on any thread, several at once, and must not throw. `release`, if there
// is one, is called once, when Wimble has no more use for `user`, even if the call that it was
// given to fails.

typedef struct wimble_executor {
  WIMBLE_SIZE(wimble_executor);
  void* user;
  // Has run(task) called once, at once or at any later time. Wimble never waits for a task to
  // start.
  void (*submit)(void* user, void (*run)(void* task), void* task);
  void (*release)(void* user);
} wimble_executor;

// For all memory that grows with the data. Arrays that were read keep it alive.
typedef struct wimble_allocator {
  WIMBLE_SIZE(wimble_allocator);
  void* user;
  void* (*allocate)(void* user, size_t size, size_t alignment);  // Or null.
  void (*free)(void* user, void* bytes, size_t size);
  void (*release)(void* user);
} wimble_allocator;

typedef struct wimble_read {
  uint64_t offset;
  size_t size;
  void* into;
} wimble_read;

typedef void (*wimble_list_entry)(void* list, const char* name, uint64_t size,
                                  int64_t modified_nanos);

// Paths have slashes, and folders need not exist. Reading a file takes the first three callbacks,
// and reading a table takes `list` too.
typedef struct wimble_storage {
  WIMBLE_SIZE(wimble_storage);
  void* user;
  // WIMBLE_NOT_FOUND if there is no such file.
  wimble_status (*open)(void* user, const char* path, void** file, uint64_t* size);
  // Fills every range, in any order or all at once.
  wimble_status (*read)(void* user, void* file, const wimble_read* ranges, size_t count);
  void (*close)(void* user, void* file);
  // Calls `add` for each file in the folder, or at any depth, by its name from there.
  wimble_status (*list)(void* user, const char* folder, bool any_depth, wimble_list_entry add,
                        void* list);
  wimble_status (*create)(void* user, const char* path, void** output);
  wimble_status (*append)(void* user, void* output, const void* bytes, size_t size);
  // Makes the whole file appear at once. Unless `replace`, the name must be free at that instant,
  // or the result is WIMBLE_CONFLICT: a table's commits rely on it. If the file may yet appear, as
  // after a lost reply, the result must be WIMBLE_COMMIT_UNKNOWN.
  wimble_status (*commit)(void* user, void* output, bool replace);
  // Ends every output. One that was not committed leaves no trace.
  void (*finish)(void* user, void* output);
  // A file that is removed must stay so after a crash: cleanup relies on the order of its calls.
  wimble_status (*remove)(void* user, const char* path);
  void (*release)(void* user);
  bool remote;  // A read costs far more than its bytes, so they are planned, and few and large.
} wimble_storage;

// ---- Contexts and cancellation

typedef struct wimble_context wimble_context;

typedef struct wimble_context_options {
  WIMBLE_SIZE(wimble_context_options);
  // How many threads one operation uses, the caller's included. By default, one for each processor.
  size_t threads;
  uint64_t memory_limit;  // In bytes, for all operations together. By default, none.
  // Without one, the context starts up to `threads` - 1 of its own, with all signals blocked.
  const wimble_executor* executor;
  const wimble_allocator* allocator;
  // Takes every path, in place of local files and URLs.
  const wimble_storage* storage;
  bool skip_checksums;
  bool skip_syncs;  // Faster, but a power cut may lose what was written.
} wimble_context_options;

WIMBLE_API wimble_status wimble_context_create(const wimble_context_options* options,
                                               wimble_context** out);
WIMBLE_API void wimble_context_free(wimble_context* context);

// Once it is requested, from any thread, the calls and streams that were given it end with
// WIMBLE_CANCELLED or ECANCELED. A commit that has begun to land is finished instead.
typedef struct wimble_stop wimble_stop;

WIMBLE_API wimble_status wimble_stop_create(wimble_stop** out);
WIMBLE_API void wimble_stop_request(wimble_stop* stop);
WIMBLE_API void wimble_stop_free(wimble_stop* stop);

// ---- Opening

typedef struct wimble_file wimble_file;
typedef struct wimble_table wimble_table;  // One version.

typedef struct wimble_open_options {
  WIMBLE_SIZE(wimble_open_options);
  const char* const* storage_options;  // For a URL: keys and values in turn.
  const wimble_stop* stop;
  uint64_t version;  // Of a table, or else by this tag. By default, the newest.
  const char* tag;
} wimble_open_options;

// `uri` is a path or a URL. A file's format is told from its bytes.
WIMBLE_API wimble_status wimble_file_open(const wimble_context* context, const char* uri,
                                          const wimble_open_options* options, wimble_file** out);
WIMBLE_API void wimble_file_free(wimble_file* file);

WIMBLE_API wimble_status wimble_table_open(const wimble_context* context, const char* uri,
                                           const wimble_open_options* options, wimble_table** out);
WIMBLE_API uint64_t wimble_table_version(const wimble_table* table);
WIMBLE_API void wimble_table_free(wimble_table* table);

// ---- Reading

typedef struct wimble_scanner wimble_scanner;  // A prepared scan, to run any number of times.

typedef struct wimble_range {
  uint64_t begin;
  uint64_t end;
} wimble_range;

typedef struct wimble_scan_options {
  WIMBLE_SIZE(wimble_scan_options);
  const char* const* columns;  // Names or dotted paths. By default, all.
  const char* filter;          // SQL.
  uint64_t offset;             // This and the limit apply to each run, after the filter.
  uint64_t limit;              // 0 for none.
  uint64_t batch_size;         // The most rows in a batch.
  uint64_t split_rows;         // Splits by row count instead of by layout.
} wimble_scan_options;

typedef struct wimble_run_options {
  WIMBLE_SIZE(wimble_run_options);
  const wimble_range* rows;  // Such as a split. It applies before the filter.
  const wimble_stop* stop;
  bool on_caller_only;  // Uses no thread but the one that reads.
} wimble_run_options;

WIMBLE_API wimble_status wimble_file_scan(const wimble_file* file,
                                          const wimble_scan_options* options, wimble_scanner** out);
WIMBLE_API wimble_status wimble_table_scan(const wimble_table* table,
                                           const wimble_scan_options* options,
                                           wimble_scanner** out);
WIMBLE_API void wimble_scanner_free(wimble_scanner* scanner);

WIMBLE_API wimble_status wimble_scanner_schema(const wimble_scanner* scanner,
                                               struct ArrowSchema* out);
// Rows in order. Releasing the stream cancels its work and waits for it.
WIMBLE_API wimble_status wimble_scanner_read(const wimble_scanner* scanner,
                                             const wimble_run_options* options,
                                             struct ArrowArrayStream* out);
WIMBLE_API wimble_status wimble_scanner_count(const wimble_scanner* scanner,
                                              const wimble_run_options* options, uint64_t* out);
// Rows by position, in the order given, with repeats. There must be no filter, offset or limit.
WIMBLE_API wimble_status wimble_scanner_take(const wimble_scanner* scanner,
                                             const uint64_t* positions, size_t count,
                                             const wimble_run_options* options,
                                             struct ArrowArrayStream* out);
// Ranges that partition the rows, for the host to run on threads of its own. Free with wimble_free.
WIMBLE_API wimble_status wimble_scanner_splits(const wimble_scanner* scanner,
                                               const wimble_run_options* options,
                                               wimble_range** out, size_t* count);

WIMBLE_API void wimble_free(void* memory);

// ---- Reading onto a GPU
//
// docs/gpu.md is the guide. Without the plug-in, a driver or the device, the result is
// WIMBLE_UNSUPPORTED, and without room on the device WIMBLE_LIMIT.

typedef struct wimble_device_batch wimble_device_batch;  // Each column as one array.
struct DLManagedTensorVersioned;                         // From dlpack.h.

typedef struct wimble_device_options {
  WIMBLE_SIZE(wimble_device_options);
  const char* const* columns;  // By default, all.
  const wimble_range* rows;
  const wimble_stop* stop;
  uint64_t memory_limit;  // On the device, for the result and the work together. By default, none.
  int32_t device;         // As CUDA numbers them.
} wimble_device_options;

// Returns once the device has finished, so nothing that is exported needs waiting for.
WIMBLE_API wimble_status wimble_file_to_device(const wimble_file* file,
                                               const wimble_device_options* options,
                                               wimble_device_batch** out);
WIMBLE_API void wimble_device_batch_free(wimble_device_batch* batch);

// These two share the batch's memory, and may outlive it. Only numbers without nulls, and
// fixed-size lists of them, make a tensor.
WIMBLE_API wimble_status wimble_device_batch_export(const wimble_device_batch* batch,
                                                    struct ArrowSchema* schema,
                                                    struct ArrowDeviceArray* out);
WIMBLE_API wimble_status wimble_device_batch_tensor(const wimble_device_batch* batch, size_t column,
                                                    struct DLManagedTensorVersioned** out);
// Why the CPU decoded the column, or null if the GPU did. Valid as long as the batch.
WIMBLE_API wimble_status wimble_device_batch_fallback(const wimble_device_batch* batch,
                                                      size_t column, const char** out);

// ---- Writing

typedef enum wimble_write_mode {
  WIMBLE_CREATE = 0,
  WIMBLE_APPEND = 1,  // This and the next make the table if there is none.
  WIMBLE_OVERWRITE = 2
} wimble_write_mode;

typedef struct wimble_write_options {
  WIMBLE_SIZE(wimble_write_options);
  const char* const* storage_options;
  const wimble_stop* stop;
  // "vortex" or "lance". By default, a file's suffix or a table's own, which starts as "lance".
  const char* format;
  const char* lance_version;  // "2.0", "2.1" or "2.2".
  bool compact;               // For files: trades speed for size. The rest are for tables.
  bool stable_row_ids;
  wimble_write_mode mode;
  uint64_t max_rows_per_file;
  bool for_cuda;  // For Vortex files: keeps to the encodings that a GPU decodes.
} wimble_write_options;

// The file appears whole or not at all. `rows` is read only on the calling thread.
WIMBLE_API wimble_status wimble_file_write(const wimble_context* context, const char* uri,
                                           struct ArrowArrayStream* rows,
                                           const wimble_write_options* options);

// Each change is one atomic commit, and gives the new version unless `out` is null.
WIMBLE_API wimble_status wimble_table_write(const wimble_context* context, const char* uri,
                                            struct ArrowArrayStream* rows,
                                            const wimble_write_options* options,
                                            wimble_table** out);

typedef struct wimble_bytes {
  void* data;
  size_t size;
} wimble_bytes;

// wimble_table_write in two steps, for many threads or machines: each stages rows, which no reader
// sees, and one commits what they return, with the same mode. Free `out->data` with wimble_free.
// The same stages never add their rows twice, so this commit may be tried again.
WIMBLE_API wimble_status wimble_table_stage(const wimble_context* context, const char* uri,
                                            struct ArrowArrayStream* rows,
                                            const wimble_write_options* options, wimble_bytes* out);
WIMBLE_API wimble_status wimble_table_commit(const wimble_context* context, const char* uri,
                                             const wimble_bytes* staged, size_t count,
                                             const wimble_write_options* options,
                                             wimble_table** out);

// Deletes the rows that pass the SQL filter. `stop` may be null, here and below.
WIMBLE_API wimble_status wimble_table_delete(const wimble_table* table, const char* filter,
                                             const wimble_stop* stop, wimble_table** out);
// Updates the rows whose `keys` match one of `rows`, and inserts the rest.
WIMBLE_API wimble_status wimble_table_upsert(const wimble_table* table, const char* const* keys,
                                             struct ArrowArrayStream* rows, const wimble_stop* stop,
                                             wimble_table** out);
// Rewrites small fragments, and those with many deleted rows.
WIMBLE_API wimble_status wimble_table_compact(const wimble_table* table, const wimble_stop* stop,
                                              wimble_table** out);

#ifdef __cplusplus
}  // extern "C"
#endif
