#pragma once

#include "hnbc/async.hpp"
#include "hnbc/blocks.hpp"
#include "hnbc/buffer.hpp"
#include "hnbc/engine.hpp"
#include "hnbc/error.hpp"
#include "hnbc/exchanges.hpp"
#include "hnbc/half.hpp"
#include "hnbc/neighbors.hpp"
#include "hnbc/op.hpp"
#include "hnbc/reductions.hpp"
#include "hnbc/request.hpp"
#include "hnbc/rooted.hpp"
