#include "engine/collectives/compile_schedule.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "engine/collectives/arithmetic.hpp"
#include "engine/collectives/binding.hpp"
#include "engine/collectives/buffers.hpp"
#include "engine/collectives/compiler.hpp"
#include "engine/collectives/ops.hpp"
#include "engine/collectives/updates.hpp"
#include "engine/diagnosis/declaration.hpp"
#include "schedules/custom/grid.hpp"
#include "schedules/lowering.hpp"

namespace hnbc::detail {
namespace {

class ScheduleCompiler : public Compiler {
 public:
  using Compiler::Compiler;

  CachedProgram compile() {
    if (communicator_.is_inter())
      refuse(Fault::communicator, heading_of(recipe_), "comm is an intercommunicator");
    const Checked output = checked(receive_name, call_.receive, shape_.receive);
    const Checked input = shape_.in_place ? output : checked(send_name, call_.send, shape_.send);
    if (input.item_bytes != output.item_bytes || input.element != output.element)
      refuse(Fault::datatype, heading_of(recipe_), "the two buffers must hold items of one type");
    // Even a rank whose buffers are empty may fold and pass on the others' items.
    item_ = output;
    item_.bytes = item_.item_bytes;

    program_->size = std::max(input.bytes, output.bytes);
    program_->signature = {custom_algorithm(), shape_.op, has_op() ? item_.element : Element::opaque};
    program_->schedule_name = program_->holdings.make<std::string>(recipe_.name);
    if (core_.settings.check) {
      program_->declarations =
          &program_->holdings.make<Declarations>(recipe_.name, shape_, has_op(), input, communicator_);
    }
    if (core_.settings.report) program_->report_row = core_.report.row_for(recipe_.name);
    if (has_op()) check_op(call_.op, shape_, item_, *program_);
    program_->unit = std::max<std::size_t>(item_.item_bytes, 1);

    Script script = script_of(recipe_, premises());
    Marks marks;
    add_marks(script, marks);
    const Grid grid{marks};
    program_->plan = new Plan(lower(grid.schedule_of(script), fusion()));
    bind_tasks(*program_,
               {{view_of(input, grid), view_of(output, grid)},
                fusion(),
                Labels::message_length,
                core_.settings.chunk_bytes,
                shape_.in_place ? Stores::ordinary : stores_for(input.bytes + output.bytes)},
               communicator_, core_.network);
    bind_functions(script);
    return {shape_, {}, program_, shape_.in_place ? Footprint{} : input.footprint, output.footprint};
  }

 private:
  [[nodiscard]] bool has_op() const { return call_.op.form != Op::Form::none; }
  [[nodiscard]] bool averages() const { return shape_.op == index(Predefined::average); }

  Checked checked(const char* name, const Memory& memory, const BufferShape& shape) {
    return check_buffer({name, memory, shape, Lengths::equal, 1, {}}, program_->holdings);
  }

  [[nodiscard]] Premises premises() const {
    const OpTraits traits = has_op() ? traits_of(shape_, item_, core_.settings) : OpTraits{};
    const auto as_for_any_call = [this](const Situation& inner) -> const Algorithm& {
      return algorithm_for(inner);
    };
    return {.self = communicator_.self,
            .situation = situation(0, traits),
            .select = as_for_any_call,
            .input_items = shape_.in_place ? std::nullopt : std::optional<std::size_t>{shape_.send.count},
            .output_items = static_cast<std::size_t>(shape_.receive.count),
            .item_bytes = item_.item_bytes,
            .element = item_.element,
            .op = !has_op()    ? OpKind::none
                  : averages() ? OpKind::average
                               : OpKind::plain};
  }

  /// The grid may go on past the buffer's end, for the sake of scratch.
  View view_of(const Checked& buffer, const Grid& grid) {
    auto* const table = reinterpret_cast<View::Block*>(
        program_->holdings.allocate(grid.starts().size() * sizeof(View::Block)));
    View::Block* next = table;
    for (const std::size_t item : grid.starts()) {
      const std::size_t position = item * item_.item_bytes;
      new (next++) View::Block{position, buffer.view.place(0) + position};
    }
    return View{table};
  }

  /// Gives each task that folds its update, or the stages of its op.
  void bind_functions(Script& script) {
    const UpdateFunctions& functions =
        *program_->holdings.make<std::shared_ptr<UpdateFunctions>>(recipe_.lend(std::move(script.updates)));
    for (std::size_t id = 0; id < program_->tasks.size(); ++id) {
      const Task& task = program_->plan->tasks[id];
      const Line& line = script.lines[task.step];
      BoundTask& bound = program_->tasks[id];
      if (task.update) {
        bound.update = &program_->holdings.make<Update>(functions[index(*task.update)], line.author.step);
      } else if (task.sources.size() > 1) {
        // A built-in reduction averages over its members, and an op of the user's over its operands.
        const double divisor = line.members != 0
                                   ? divisor_of(shape_, item_.element, task.completes, line.members)
                               : averages() ? static_cast<double>(task.sources.size())
                                            : 1;
        bound.stages = hold_stages(shape_, item_, divisor, *program_);
      }
    }
  }

  Recipe& recipe_ = **call_.recipe;
  Checked item_;  ///< a buffer of one
};

}  // namespace

CachedProgram compile_schedule(Core& core, Communicator& communicator, const Call& call, const Shape& shape) {
  return ScheduleCompiler{core, communicator, call, shape}.compile();
}

}  // namespace hnbc::detail
