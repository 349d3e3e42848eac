// Where requests meet the engine's devices.

#include "engine/collectives/operation.hpp"
#include "engine/diagnosis/diagnosis.hpp"
#include "engine/errors.hpp"
#include "engine/progress/progress.hpp"

namespace hnbc::detail {

void meet_devices(Core& core, ScheduledRequest& request, Form form, Stream stream) {
  const bool has_driver = core.progress.devices.has_driver();
  if (has_driver && stream) {
    if (!core.has_thread()) {
      refuse(
          Fault::argument, "options.stream",
          " needs a progress thread, or nothing would advance the collective while the program waits for the "
          "stream: make the Engine with {.progress = hnbc::ProgressBy::thread}, or set HNBC_PROGRESS=thread");
    }
    core.progress.devices.check(stream);
  }
  if (core.diagnosis) core.diagnosis->observe(request, form);
  if (!has_driver) return;
  // The stream's own work may change the input, before the collective and after it.
  if (stream && request.observation != nullptr) request.observation->input = nullptr;
  core.progress.equip(request, stream);
}

void Progress::equip(ScheduledRequest& request, Stream stream) noexcept {
  try {
    devices.equip(request, stream);
  } catch (...) {
    // The other ranks hear of it, which they would not if the call threw.
    fail(request, current_error());
  }
}

[[gnu::noinline]] bool Progress::run_devices() noexcept {
  struct Listener final : Devices::Listener {
    explicit Listener(Progress& of) : progress{of} {}
    void fail(ScheduledRequest& request, const Error& error) noexcept override {
      progress.fail(request, error);
    }
    void review(ScheduledRequest& request) noexcept override { progress.end_if_finished(request); }
    Progress& progress;
  };
  Listener listener{*this};
  return devices.poll(listener);
}

}  // namespace hnbc::detail
