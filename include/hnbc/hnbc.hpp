#pragma once

#include "hnbc/allreduce.hpp"
#include "hnbc/buffer.hpp"
#include "hnbc/engine.hpp"
#include "hnbc/error.hpp"
#include "hnbc/op.hpp"
#include "hnbc/request.hpp"
