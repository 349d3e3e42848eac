#pragma once

#include <functional>

#include "../cases/case.hpp"

namespace hnbc::bench {

/// Gives what runs a case to its end through some interface.
using Interface = std::function<void()> (*)(Case& c, Form form);

/// Takes the turns that race.py hands out, and sleeps between them. Call it between MPI_Init and
/// MPI_Finalize.
void take_turns(Interface interface);

}  // namespace hnbc::bench
