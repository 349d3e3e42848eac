// How the drop-in stands between a program and its MPI library.
//
// It defines both MPI_X and PMPI_X. Fortran's bindings, profilers and MPI's own file layer all call PMPI_X,
// so they need no code of their own here, and none of them can pass one of hnbc's requests to the library.
// The price is that the library's own function can only be reached through HNBC_LIBRARY.

#pragma once

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <boost/callable_traits/args.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <cstddef>
#include <tuple>

namespace hnbc::interpose {

/// The next definition after the drop-in's. If there is none, it says so and ends the process.
[[nodiscard]] void* next_definition(const char* symbol) noexcept;

template <std::size_t size>
struct Symbol {
  constexpr Symbol(const char (&literal)[size]) { std::copy_n(literal, size, text); }  // NOLINT: converts
  char text[size]{};
};

template <Symbol symbol>
[[nodiscard]] void* library_function() noexcept {
  // Threads that race store the same value.
  static constinit std::atomic<void*> found{nullptr};
  void* function = found.load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]]
    found.store(function = next_definition(symbol.text), std::memory_order_relaxed);
  return function;
}

template <class Function, std::size_t position>
using Parameter = std::tuple_element_t<position, boost::callable_traits::args_t<Function>>;

}  // namespace hnbc::interpose

/// The MPI library's own function, as in HNBC_LIBRARY(MPI_Wait)(request, status).
#define HNBC_LIBRARY(Name) \
  reinterpret_cast<decltype(&P##Name)>(::hnbc::interpose::library_function<"P" #Name>())

#define HNBC_PARAMETER(z, position, Name) ::hnbc::interpose::Parameter<decltype(Name), position> a##position

/// The first so many parameters of the function that is being defined.
#define HNBC_ARGUMENTS(count) BOOST_PP_ENUM_PARAMS(count, a)

/// Begins the definition of MPI_X and PMPI_X, in the global namespace. Their parameters are a0, a1 and so on,
/// with the types that mpi.h gives them.
#define HNBC_DEFINE(Name, arity)                                             \
  extern "C" [[gnu::visibility("default"), gnu::alias("P" #Name)]] int Name( \
      BOOST_PP_ENUM(arity, HNBC_PARAMETER, P##Name));                        \
  extern "C" [[gnu::visibility("default")]] int P##Name(BOOST_PP_ENUM(arity, HNBC_PARAMETER, P##Name))

/// Defines them as a function of the namespace hnbc::interpose.
#define HNBC_FORWARD(Name, arity, function) \
  HNBC_DEFINE(Name, arity) { return ::hnbc::interpose::function(HNBC_ARGUMENTS(arity)); }
