#include "trial.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hnbc::test {
namespace {

/// No memory is mapped there, and no count is negative.
Buffer<void> junk() { return {reinterpret_cast<void*>(0x7000), -7, MPI_DATATYPE_NULL}; }
Tables junk_tables() { return {{-1}, {-1, -1}, {}}; }

void overwrite(Tables& tables) {
  std::ranges::fill(tables.counts, -1);
  std::ranges::fill(tables.offsets, -1);
  std::ranges::fill(tables.types, MPI_DATATYPE_NULL);
}

/// Gives what the memory held.
Words take(std::optional<Storage>& storage) {
  if (!storage) return {};
  Words held = storage->read();
  storage->write(storage->blank());
  return held;
}

bool is_blank(const Storage& storage) { return storage.read() == storage.blank(); }

/// Overwrites the blocks, and leaves the guards as they are.
void put_blocks(Storage& storage, std::span<const Word> words) {
  Words image = storage.read();
  storage.put(image, 0, words);
  storage.write(image);
}

}  // namespace

Trial::Trial(const Scenario& scenario, Venue venue) : scenario_{scenario}, venue_{std::move(venue)} {
  if (rule_.folds() && scenario_.op == OpForm::borrowed) op_.emplace(op_type_.emplace(next_type()));
  const bool is_scatter = rule_.flow == Flow::from_root && rule_.sends == Sends::a_block_each;
  const bool is_bcast = rule_.collective == Collective::bcast;
  if (sent_ && !is_bcast && (!in_place_ || is_scatter)) send_ = make_storage(*sent_, rule_.send_cut());

  if (input_is_in_receive_buffer() && (rule_.folds() || is_bcast)) {
    receive_ = make_storage(*sent_, Cut::equal);
  } else if (received_ && !(in_place_ && is_scatter)) {
    std::vector<std::size_t> lengths;
    for (const Origin& origin : *received_) lengths.push_back(origin.words);
    receive_ = make_storage(lengths, rule_.receive_cut());
  }
}

bool Trial::may_be_in_place() const {
  return !venue_.is_inter() && rule_.flow != Flow::along_edges &&
         (!rule_.is_rooted() || venue_.self == scenario_.root);
}

MappedType Trial::next_type() {
  if (op_type_) return *op_type_;
  if (!scenario_.datatypes || (rule_.folds() && scenario_.op == OpForm::callable))
    return MappedType{MPI_UINT32_T};
  auto words = static_cast<int>(scenario_.item_words);
  // Only a user's op needs the same items on all ranks.
  if (!rule_.folds() || scenario_.op != OpForm::borrowed) {
    if (random_() % 4 == 0) return MappedType{MPI_UINT32_T};
    words = std::gcd(words, static_cast<int>(random_() % 7));
  }
  return random_datatype(random_, MPI_UINT32_T, words, words > 12 ? 1 : 2);
}

Storage Trial::make_storage(const std::vector<std::size_t>& lengths, Cut cut) {
  const bool has_offsets = cut != Cut::equal && !rule_.folds();
  return {lengths, cut, has_offsets ? Storage::Order::shuffled : Storage::Order::in_a_row,
          [this] { return next_type(); }, random_};
}

Arguments Trial::arguments() {
  Arguments call{.send = send_ ? send_->whole() : junk(),
                 .receive = receive_ ? receive_->whole() : junk(),
                 .send_tables = send_ ? send_->tables() : junk_tables(),
                 .receive_tables = receive_ ? receive_->tables() : junk_tables(),
                 .op = scenario_.op,
                 .user_op = op_ ? op_->handle() : MPI_OP_NULL,
                 .root = venue_.root_argument(scenario_.root),
                 .comm = venue_.comm()};
  if (in_place_) (send_ ? call.receive : call.send).address = MPI_IN_PLACE;
  if (in_place_ && rule_.folds()) call.send_tables = call.receive_tables;
  // Not even junk makes a span of negative length.
  if (!receive_ && scenario_.op == OpForm::callable) call.receive.count = 7;
  return call;
}

void Trial::init() {
  Arguments call = arguments();
  request_ = launch(scenario_, call);
  overwrite(call.send_tables);
  overwrite(call.receive_tables);
}

Words Trial::initial_receive_memory() const {
  Words memory = receive_->blank();
  const bool gathers = !rule_.folds() && rule_.sends == Sends::one_block && rule_.flow != Flow::from_root;
  if (input_is_in_receive_buffer()) receive_->put(memory, gathers ? venue_.self : 0, input_);
  return memory;
}

void Trial::fill() {
  ++salt_;
  if (sent_) input_ = input_of(venue_.self, std::reduce(sent_->begin(), sent_->end()), salt_);
  if (send_) put_blocks(*send_, input_);
  if (receive_ && input_is_in_receive_buffer()) receive_->write(initial_receive_memory());
}

void Trial::start() {
  if (scenario_.persistent && !std::holds_alternative<PersistentRequest>(request_)) init();
  fill();
  scenario_.persistent ? std::get<PersistentRequest>(request_).start() : init();
}

void Trial::start_elsewhere() {
  for (std::optional<Storage>* storage : {&send_, &receive_}) {
    if (*storage) left_behind_.push_back((*storage)->move_away(random_));
  }
  fill();
  const Arguments call = arguments();
  auto& persistent = std::get<PersistentRequest>(request_);
  if (rule_.collective == Collective::bcast) return persistent.start(call.receive);
  if (rule_.folds() && call.op == OpForm::callable) return persistent.start(call.send, call.receive_words());
  persistent.start(call.send, call.receive);
}

RequestHandle& Trial::request() {
  return std::visit([](RequestHandle& handle) -> RequestHandle& { return handle; }, request_);
}

testing::AssertionResult Trial::check_send(const Words& memory) const {
  if (!send_) return testing::AssertionSuccess();
  Words expected = send_->blank();
  send_->put(expected, 0, input_);
  return same_words(memory, expected);
}

testing::AssertionResult Trial::check_receive(Words memory) const {
  if (!receive_) return testing::AssertionSuccess();
  Words expected = initial_receive_memory();
  if (!received_) return same_words(memory, expected);
  if (in_place_ && rule_.folds()) {
    // Beyond its result, a reduce_scatter may leave anything in the place of its input.
    const Words result = model_.content(received_->front(), salt_);
    expected = memory;
    receive_->put(expected, 0, result);
    if (auto same = same_words(memory, expected); !same) return same;
    receive_->put(memory, 0, Words(receive_->words(), Guarded::guard));
    return same_words(memory, receive_->blank());
  }
  for (std::size_t block = 0; block < received_->size(); ++block)
    receive_->put(expected, block, model_.content((*received_)[block], salt_));
  return same_words(memory, expected);
}

testing::AssertionResult Trial::in_context(testing::AssertionResult result, const char* where) const {
  if (result) return result;
  return result << where << " of member " << venue_.self << " of " << venue_.size
                << (venue_.is_inter() ? " in two groups: " : ": ") << scenario_;
}

testing::AssertionResult Trial::finish() {
  request().wait();
  const Words send = take(send_);
  if (auto right = check_receive(take(receive_)); !right) return in_context(right, " in the receive buffer");
  return in_context(check_send(send), " in the send buffer");
}

void Trial::wipe() {
  for (std::optional<Storage>* storage : {&send_, &receive_}) {
    if (*storage) put_blocks(**storage, Words((*storage)->words(), Guarded::guard));
  }
}

testing::AssertionResult Trial::untouched() const {
  const bool blank = (!send_ || is_blank(*send_)) && (!receive_ || is_blank(*receive_)) &&
                     std::ranges::all_of(left_behind_, is_blank);
  return in_context(testing::AssertionResult{blank}, "a stray write to the memory");
}

bool Trial::hears_from(int member) const {
  return received_ && std::ranges::any_of(*received_, [member](const Origin& origin) {
           return std::ranges::count(origin.members, member) != 0;
         });
}

void for_each_collective(const Venue& venue, Scenario scenario,
                         const std::function<void(const Scenario&)>& action) {
  for (const Rule& rule : rules()) {
    scenario.collective = rule.collective;
    if (rule.is_defined_on(venue)) action(scenario);
  }
}

void expect_all_right(const Venue& venue, const Scenario& scenario) {
  for_each_collective(venue, scenario, [&](const Scenario& each) { EXPECT_TRUE(Trial(each, venue).run()); });
}

}  // namespace hnbc::test
