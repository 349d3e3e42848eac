// What the stand-in for libcuda.so.1 exports beyond CUDA's functions.

#pragma once

extern "C" {

/// How often a function of CUDA's has been called, or one of these:
///
/// - "in flight": copies and kernels that have yet to run
/// - "objects": allocations, mappings, streams, events and modules that exist
/// - "mappings": of other processes' memory
/// - "waits": calls that may wait for the device
/// - "pageable copies"
/// - "bytes to the host"
/// - "failures": that were asked for
long stand_in_count(const char* what);

/// After `successes` more calls whose names begin with `prefix`, `failures` of them fail. The program's own
/// calls count too, but not those that only undo something.
void stand_in_fail(const char* prefix, long successes, long failures);

/// While it is stalled, nothing in a stream runs unless somebody waits for it.
void stand_in_stall(bool stalled);
}
