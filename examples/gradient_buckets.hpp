// Data-parallel training. Each layer's gradient is averaged over the ranks while the next one is computed.

#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <vector>

namespace training {

using Bucket = std::vector<float>;

/// All that the training asks of the other ranks.
class Averager {
 public:
  explicit Averager(const hnbc::Engine& engine) : options_{.engine = &engine} {}

  void start(Bucket& gradient) {
    requests_.push_back(hnbc::iallreduce(hnbc::in_place, gradient, hnbc::average, MPI_COMM_WORLD, options_));
  }
  void finish() {
    hnbc::wait_all(requests_);
    requests_.clear();
  }

 private:
  hnbc::Options options_;
  std::vector<hnbc::Request> requests_;
};

/// Each rank's data pulls each weight towards a target of its own, so the best weight is their mean.
inline float target(int rank, std::size_t layer, std::size_t at) {
  return static_cast<float>(rank + static_cast<int>(layer + at % 8));
}

struct Model {
  Model(std::size_t layers, std::size_t width) : weights(layers, Bucket(width)), gradients{weights} {}

  template <class Peers>
  void step(int rank, Peers& peers) {
    for (std::size_t layer = weights.size(); layer-- > 0;) {
      backward(rank, layer);
      peers.start(gradients[layer]);
    }
    peers.finish();
    for (std::size_t layer = 0; layer < weights.size(); ++layer) {
      for (std::size_t at = 0; at < weights[layer].size(); ++at)
        weights[layer][at] -= 0.5F * gradients[layer][at];
    }
  }

  void backward(int rank, std::size_t layer) {
    for (std::size_t at = 0; at < weights[layer].size(); ++at)
      gradients[layer][at] = weights[layer][at] - target(rank, layer, at);
  }

  std::vector<Bucket> weights;
  std::vector<Bucket> gradients;
};

}  // namespace training
