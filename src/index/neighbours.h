// Exact nearest-neighbour search: every vector is measured, and the nearest are kept.
#pragma once

#include <cmath>
#include <vector>

#include "array/array.h"
#include "base/function_ref.h"
#include "kernels/distances.h"

namespace wimble::index {

struct VectorQuery {
  std::vector<double> vectors;  // One or more, end to end.
  size_t dimension = 0;
  uint64_t k = 10;
  Metric metric = Metric::kL2;
  // Only distances from the first, and below the second, count.
  std::optional<float> least_distance;
  std::optional<float> distance_end;

  size_t count() const { return vectors.size() / dimension; }
};

// "l2" or "euclidean", "cosine" or "dot", in any case.
Metric ParseMetric(std::string_view name);
std::string_view MetricName(Metric metric);

struct Neighbour {
  float distance;
  uint64_t row;

  bool operator<(const Neighbour& other) const {
    return distance != other.distance ? distance < other.distance : row < other.row;
  }
};

// The nearest rows so far, for each of a query's vectors. It belongs to one thread.
class Neighbours {
 public:
  // Borrows `query`.
  Neighbours(const VectorQuery& query, Memory& memory);

  // `vectors` are fixed-size lists of floats, of the query's dimension. One that is null, holds a
  // null or is at a distance of NaN is nobody's neighbour.
  void Measure(const Array& vectors, const uint64_t* rows, FunctionRef<void()> poll);
  void Merge(const Neighbours& other);

  // At most k, nearest first. Of two that tie, the lower row is the nearer.
  std::span<const Neighbour> Finish(size_t query_vector);

 private:
  struct Nearest {
    Vec<Neighbour> found;
    float bound = INFINITY;  // No row beyond it can be among the k.
  };

  void Offer(Nearest& nearest, Neighbour neighbour) const;
  void Trim(Nearest& nearest) const;

  const VectorQuery& query_;
  Vec<float> narrow_query_;
  std::vector<Nearest> nearest_;
};

}  // namespace wimble::index
