// Stacks for a block's threads, so that each can pause in the middle of a kernel.
#pragma once

namespace tanml::emulator {

/// These return when the work ends or pauses. `fiber` is below 1,024, and must have ended any earlier work.
void start_fiber(unsigned fiber, void (*work)(void* const*), void* const* arguments);
void resume_fiber(unsigned fiber);

/// For the work to call.
void pause_fiber();

}  // namespace tanml::emulator
