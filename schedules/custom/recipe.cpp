#include "schedules/custom/recipe.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "hnbc/error.hpp"

namespace hnbc {
namespace detail {

std::uint64_t new_identity() {
  static std::atomic<std::uint64_t> last = 0;  // orders nothing else
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

Recipe::Recipe(std::string its_name, std::function<void(hnbc::Builder&)> writer)
    : id{new_identity()}, name{std::move(its_name)}, write{std::move(writer)} {
  constexpr std::size_t longest_name = 64;
  const auto is_printable = [](char c) { return ' ' <= c && c <= '~'; };
  if (name.empty() || name.size() > longest_name || !std::all_of(name.begin(), name.end(), is_printable))
    throw Error{hnbc::Fault::argument, "a schedule's name must have 1 to 64 printable ASCII characters"};
  if (!write) throw Error{hnbc::Fault::argument, "schedule \"" + name + "\" has an empty function"};
}

Recipe::~Recipe() {
  for (const std::weak_ptr<UpdateFunctions>& each : lent_) {
    if (const std::shared_ptr<UpdateFunctions> functions = each.lock()) functions->clear();
  }
}

std::shared_ptr<UpdateFunctions> Recipe::lend(UpdateFunctions functions) {
  auto shared = std::make_shared<UpdateFunctions>(std::move(functions));
  const std::lock_guard locked{mutex_};
  std::erase_if(lent_, [](const std::weak_ptr<UpdateFunctions>& each) { return each.expired(); });
  lent_.push_back(shared);
  return shared;
}

}  // namespace detail

Schedule::Schedule(std::string name, std::function<void(Builder&)> write)
    : recipe_{std::make_shared<detail::Recipe>(std::move(name), std::move(write))} {}

const std::string& Schedule::name() const noexcept { return recipe_->name; }

}  // namespace hnbc
