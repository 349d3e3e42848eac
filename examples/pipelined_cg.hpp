// Pipelined conjugate gradients (Ghysels and Vanroose, 2014) for Poisson's equation on a grid, of which each
// rank has a strip of rows. An iteration's one reduction and its halo exchange both run behind its stencil.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <numeric>
#include <vector>

namespace cg {

using Vector = std::vector<double>;
using Dots = std::array<double, 2>;

/// All that the solver asks of the other ranks.
class Exchange {
 public:
  /// `line` is a Cartesian communicator of one dimension. Both vectors hold two rows.
  Exchange(const Vector& edges, Vector& halos, MPI_Comm line)
      : line_{line}, halos_{hnbc::neighbor_alltoall_init(edges, halos, line)} {}

  void start_halos() { halos_.start(); }
  void finish_halos() { halos_.wait(); }
  void start_sum(Dots& dots) { sum_ = hnbc::iallreduce(hnbc::in_place, dots, std::plus{}, line_); }
  void finish_sum() { sum_.wait(); }

 private:
  MPI_Comm line_;
  hnbc::PersistentRequest halos_;
  hnbc::Request sum_;
};

template <class Peers = Exchange>
class Solver {
 public:
  Solver(std::size_t rows, std::size_t columns, MPI_Comm line)
      : rows_{rows}, columns_{columns}, peers_{edges_, halos_, line} {}

  /// out = A in, for the five-point stencil with zeros around the grid.
  void apply(const Vector& in, Vector& out) {
    std::copy_n(in.begin(), columns_, edges_.begin());
    std::copy_n(in.rbegin(), columns_, edges_.rbegin());
    peers_.start_halos();
    for (std::size_t row = 1; row + 1 < rows_; ++row) apply_to_row(in, row, out);
    peers_.finish_halos();
    for (const std::size_t row : {std::size_t{0}, rows_ - 1}) apply_to_row(in, row, out);
  }

  /// Solves A x = b from x = 0, until the residual has shrunk by `tolerance`. It gives the iterations made.
  int solve(const Vector& b, Vector& x, double tolerance, int most_iterations) {
    for (Vector* vector : {&x, &p_, &s_, &z_}) vector->assign(b.size(), 0);
    r_ = b;
    apply(r_, w_);
    double first_gamma = 0;
    double last_gamma = 0;
    double alpha = 0;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      Dots dots{dot(r_, r_), dot(w_, r_)};
      peers_.start_sum(dots);
      apply(w_, q_);
      peers_.finish_sum();

      const auto [gamma, delta] = dots;
      if (iteration == 0) first_gamma = gamma;
      if (gamma <= tolerance * tolerance * first_gamma) return iteration;
      const double beta = iteration == 0 ? 0 : gamma / last_gamma;
      alpha = gamma / (iteration == 0 ? delta : delta - beta * gamma / alpha);
      last_gamma = gamma;
      for (std::size_t at = 0; at < x.size(); ++at) {
        z_[at] = q_[at] + beta * z_[at];
        s_[at] = w_[at] + beta * s_[at];
        w_[at] -= alpha * z_[at];
      }
      for (std::size_t at = 0; at < x.size(); ++at) {
        p_[at] = r_[at] + beta * p_[at];
        x[at] += alpha * p_[at];
        r_[at] -= alpha * s_[at];
      }
    }
    return most_iterations;
  }

 private:
  static double dot(const Vector& left, const Vector& right) {
    return std::transform_reduce(left.begin(), left.end(), right.begin(), 0.0);
  }

  void apply_to_row(const Vector& in, std::size_t row, Vector& out) const {
    const double* here = &in[row * columns_];
    const double* above = row == 0 ? halos_.data() : here - columns_;
    const double* below = row + 1 == rows_ ? &halos_[columns_] : here + columns_;
    double* result = &out[row * columns_];
    for (std::size_t at = 0; at < columns_; ++at) result[at] = 4 * here[at] - above[at] - below[at];
    for (std::size_t at = 1; at < columns_; ++at) result[at] -= here[at - 1];
    for (std::size_t at = 1; at < columns_; ++at) result[at - 1] -= here[at];
  }

  std::size_t rows_;
  std::size_t columns_;
  Vector edges_ = Vector(2 * columns_);
  Vector halos_ = edges_;
  Peers peers_;
  // With the paper's names: w = A r, s = A p, q = A w and z = A s.
  Vector r_, p_, s_, z_;
  Vector w_ = Vector(rows_ * columns_);
  Vector q_ = w_;
};

/// All ranks in a row. The caller frees it.
inline MPI_Comm line_of_all_ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int periodic = 0;
  MPI_Comm line = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &line);
  return line;
}

}  // namespace cg
