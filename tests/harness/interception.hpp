// What lies between hnbc and each stand-in for MPI: a place to tell whose code runs, and to make a call fail.

#pragma once

#include <mpi.h>

#include <boost/callable_traits/args.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/tuple/size.hpp>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "scheduler.hpp"

namespace hnbc::test::fake {

/// The ways in which a call of MPI can end.
enum class Fate : std::uint8_t {
  succeeds,
  refused,       ///< it returns an error, and has done nothing
  complains,     ///< it returns an error, and has done its work
  fails_later,   ///< the operation that it starts ends with an error, and its data is lost
  fails_on_all,  ///< a blocking collective returns an error on all its ranks
};

/// If it is set, it decides each call that hnbc makes.
inline Fate (*fate_of)(std::string_view call) = nullptr;

/// That of the call in hand, until its stand-in has seen to it.
inline Fate open_fate = Fate::succeeds;
inline bool is_fated(Fate fate) {
  return open_fate == fate && std::exchange(open_fate, Fate::succeeds) == fate;
}

template <class StandIn>
int intercept(std::string_view call, StandIn stand_in) {
  const Running running{Code::stand_in};
  const Fate fate = running.before == Code::hnbc && fate_of != nullptr ? fate_of(call) : Fate::succeeds;
  if (fate == Fate::refused) return MPI_ERR_INTERN;
  if (fate == Fate::fails_later || fate == Fate::fails_on_all) open_fate = fate;
  const int code = stand_in();
  return fate == Fate::complains ? MPI_ERR_INTERN : code;
}

template <class Function, std::size_t position>
using Parameter = std::tuple_element_t<position, boost::callable_traits::args_t<Function>>;

}  // namespace hnbc::test::fake

// CMakeLists.txt finds the uses of the next three macros at the starts of lines.

/// Defines what the linker calls in place of a function.
#define STAND_IN(Result, name, parameters) extern "C" Result __wrap_##name parameters

/// The same for both names of a function of MPI.
#define FAKE(name, parameters)                                                      \
  static int fake_##name parameters;                                                \
  extern "C" [[gnu::alias("__wrap_PMPI_" #name)]] int __wrap_MPI_##name parameters; \
  INTERCEPT(name, BOOST_PP_TUPLE_SIZE(parameters), fake_##name)                     \
  static int fake_##name parameters

/// For a function of so many parameters that the real library serves.
#define REAL(name, arity)                              \
  extern "C" decltype(PMPI_##name) __real_PMPI_##name; \
  INTERCEPT(name, arity, __real_PMPI_##name)

#define INTERCEPTED_PARAMETER(z, position, Function) \
  ::hnbc::test::fake::Parameter<decltype(Function), position> a##position

#define INTERCEPT(name, arity, function)                                                            \
  STAND_IN(int, PMPI_##name, (BOOST_PP_ENUM(arity, INTERCEPTED_PARAMETER, PMPI_##name))) {          \
    return ::hnbc::test::fake::intercept("MPI_" #name,                                              \
                                         [&] { return function(BOOST_PP_ENUM_PARAMS(arity, a)); }); \
  }
