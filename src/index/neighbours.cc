#include "index/neighbours.h"

#include <array>

namespace wimble::index {
namespace {

constexpr std::array<std::string_view, 3> kMetricNames{"l2", "cosine", "dot"};

// A block stays in the first-level cache while each of the query's vectors passes over it.
constexpr uint64_t kBlockBytes = 24 << 10;
constexpr uint64_t kMostBlockRows = 256;
constexpr uint64_t kPassesBetweenPolls = 1024;

bool IsWhole(const Array& vectors, uint64_t row) {
  const Array& elements = vectors.children[0];
  const uint64_t dimension = vectors.type->size;
  for (uint64_t i = 0; i < dimension && !elements.validity.empty(); ++i) {
    if (!elements.IsValid(row * dimension + i)) return false;
  }
  return vectors.IsValid(row);
}

}  // namespace

Metric ParseMetric(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  const auto* found = std::ranges::find(kMetricNames, lower == "euclidean" ? "l2" : lower);
  if (found != kMetricNames.end()) return static_cast<Metric>(found - kMetricNames.begin());
  if (lower == "hamming") throw UnsupportedError("the Hamming distance is not supported");
  throw InvalidArgumentError("metric must be 'l2', 'cosine' or 'dot', not '{}'", name);
}

std::string_view MetricName(Metric metric) { return kMetricNames[static_cast<size_t>(metric)]; }

Neighbours::Neighbours(const VectorQuery& query, Memory& memory)
    : query_(query), narrow_query_(memory, query.vectors.size()) {
  std::ranges::copy(query.vectors, narrow_query_.begin());
  for (size_t i = 0; i < query.count(); ++i) nearest_.push_back({Vec<Neighbour>(memory)});
}

void Neighbours::Measure(const Array& vectors, const uint64_t* rows, FunctionRef<void()> poll) {
  const auto& kernels = Kernels<DistanceKernels>();
  const Array& elements = vectors.children[0];
  const size_t dimension = query_.dimension;
  const size_t stored_width = elements.type->width();
  const size_t width = std::max(stored_width, sizeof(float));
  const auto* queries = width == sizeof(float)
                            ? reinterpret_cast<const uint8_t*>(narrow_query_.data())
                            : reinterpret_cast<const uint8_t*>(query_.vectors.data());
  const uint64_t block_rows =
      std::clamp<uint64_t>(kBlockBytes / (dimension * width), 1, kMostBlockRows);
  Vec<float> widened(narrow_query_.memory());
  std::array<float, kMostBlockRows> distances{};
  uint64_t passes = 0;
  for (uint64_t first = 0; first < vectors.length; first += block_rows) {
    const uint64_t count = std::min(block_rows, vectors.length - first);
    const void* block = elements.values.data() + first * dimension * stored_width;
    if (stored_width != width) {
      widened.Resize(count * dimension);
      kernels.widen_halves(static_cast<const uint16_t*>(block), widened.size(), widened.data());
      block = widened.data();
    }
    for (size_t q = 0; q < nearest_.size(); ++q) {
      if (++passes % kPassesBetweenPolls == 0) poll();
      kernels.measure(query_.metric, width, dimension, queries + q * dimension * width, block,
                      count, distances.data());
      for (uint64_t i = 0; i < count; ++i) {
        const float distance = distances[i];
        if (distance <= nearest_[q].bound &&
            distance >= query_.least_distance.value_or(-INFINITY) &&
            (!query_.distance_end || distance < *query_.distance_end) &&
            IsWhole(vectors, first + i)) {
          Offer(nearest_[q], {distance, rows[first + i]});
        }
      }
    }
  }
}

void Neighbours::Merge(const Neighbours& other) {
  for (size_t q = 0; q < nearest_.size(); ++q) {
    for (const Neighbour neighbour : other.nearest_[q].found) Offer(nearest_[q], neighbour);
  }
}

std::span<const Neighbour> Neighbours::Finish(size_t query_vector) {
  Nearest& nearest = nearest_[query_vector];
  Trim(nearest);
  std::sort(nearest.found.begin(), nearest.found.end());
  return nearest.found;
}

// Trimming only once there are twice too many costs a constant for each row.
void Neighbours::Offer(Nearest& nearest, Neighbour neighbour) const {
  nearest.found.Push(neighbour);
  if (nearest.found.size() / 2 >= query_.k) Trim(nearest);
}

void Neighbours::Trim(Nearest& nearest) const {
  if (nearest.found.size() <= query_.k) return;
  std::nth_element(nearest.found.begin(), nearest.found.begin() + query_.k - 1,
                   nearest.found.end());
  nearest.found.Resize(query_.k);
  nearest.bound = nearest.found.back().distance;
}

}  // namespace wimble::index
