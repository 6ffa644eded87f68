#include "pool/core/turn.h"

#include <list>

namespace cistern::pool::core {
namespace {

// Effects take further turns: a borrower that returns its lease inline serves the next waiter, and
// so on down the queue. Past this depth they wait for the outermost turn, which bounds the stack.
constexpr int kMaxEffectDepth = 32;

thread_local int effect_depth = 0;
thread_local std::list<Turn::Effect>* postponed_effects = nullptr;

// Takes the effect by value, so that what it captured is released before the next one runs.
void RunEffect(Turn::Effect effect) {
  ++effect_depth;
  effect();
  effect = nullptr;
  --effect_depth;
}

}  // namespace

void Turn::RunEffects() {
  if (effect_depth >= kMaxEffectDepth) {
    for (Effect& effect : effects_) postponed_effects->push_back(std::move(effect));
    return;
  }
  if (effect_depth > 0) {
    for (Effect& effect : effects_) RunEffect(std::move(effect));
    return;
  }
  std::list<Effect> postponed;
  postponed_effects = &postponed;
  for (Effect& effect : effects_) RunEffect(std::move(effect));
  for (; !postponed.empty(); postponed.pop_front()) RunEffect(std::move(postponed.front()));
  postponed_effects = nullptr;
}

}  // namespace cistern::pool::core
