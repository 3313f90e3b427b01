// One kernel that runs any phase from its tables. The prelude, routines.cu, steps.hpp and `apply` come before
// it.

using namespace tanml::gpu::steps;

/// One thread of a team, on one tile.
struct Worker {
  int thread;
  int team;
  unsigned long long task;
  unsigned long long shared;
  unsigned long long spill;

  __device__ __forceinline__ T* find(const Place& place) const {
    const unsigned long long base = place.memory == Memory::shared  ? shared
                                    : place.memory == Memory::spill ? spill
                                                                    : 0;
    return reinterpret_cast<T*>(base + place.start + task * place.task_step);
  }
};

/// Calls work(elements, share, owns) for each of the thread's parts. The elements are those of the first
/// `count` operands, and `owns` says whether this thread is the one to write the result.
template <int count, class Work>
static __device__ __forceinline__ void for_each_part(const Step& step, const Worker& worker, Work work) {
#pragma unroll 1
  for (int part = worker.thread; part < step.parts; part += worker.team) {
    const int result = part >> step.way_bits;
    const int way = part - (result << step.way_bits);
    unsigned rest = result < step.results ? result : step.results - 1;
    int offsets[count] = {};
#pragma unroll 1
    for (int index = 0; index < step.inner_loops; ++index) {
      const Loop& loop = step.loops[index];
      const int turn = rest % loop.length;
      rest /= loop.length;
      for (int k = 0; k < count; ++k) offsets[k] += turn * loop.steps[k];
    }
    T* elements[count];
    for (int k = 0; k < count; ++k)
      elements[k] = worker.find(step.places[k]) + (offsets[k] + int(rest) * step.places[k].outer_step);
    work(elements, Share{step.terms, way, step.way_bits}, result < step.results && way == 0);
  }
}

static __device__ __forceinline__ MatrixWork matrices_of(const Step& step, const Worker& worker) {
  const Place* places = step.places;
  return {{worker.find(places[0]), places[0].outer_step, places[0].term_step},
          {worker.find(places[1]), places[1].outer_step, places[1].term_step},
          {worker.find(places[2]), places[2].outer_step, places[2].term_step},
          step.results,
          step.terms,
          int(step.argument),
          worker.thread,
          worker.team};
}

static __device__ __forceinline__ void run_step(const Step& step, const Worker& worker) {
  const auto terms = [&](T* const* at, int operand) {
    return Terms{at[operand], step.places[operand].term_step};
  };
  switch (step.routine) {
    case Routine::map:
      return for_each_part<4>(step, worker, [&](T* const* at, Share, bool owns) {
        if (owns) *at[0] = apply(step.op, *at[1], *at[2], *at[3], step.argument);
      });
    case Routine::sum:
    case Routine::max:
    case Routine::min:
      return for_each_part<2>(step, worker, [&](T* const* at, Share share, bool owns) {
        const T total = step.routine == Routine::sum   ? sum_of(terms(at, 1), share)
                        : step.routine == Routine::max ? max_of(terms(at, 1), share)
                                                       : min_of(terms(at, 1), share);
        if (owns) *at[0] = total;
      });
    case Routine::product:
      return for_each_part<5>(step, worker, [&](T* const* at, Share share, bool owns) {
        T total = dot_of(terms(at, 1), terms(at, 2), share);
        if (!owns) return;
        if (step.has_addend) total += *at[3];
        if (step.activation == Activation::relu) total = op_relu(total);
        *at[0] = step.activation == Activation::gate ? op_gate(*at[4], total) : total;
      });
    case Routine::distances:
      return for_each_part<5>(step, worker, [&](T* const* at, Share, bool owns) {
        const int lane_bits = worker.team < 32 ? __ffs(worker.team) - 1 : 5;
        const T distance = finish_distance(owns, owns ? *at[1] : 0, owns ? *at[2] : 0, terms(at, 3),
                                           terms(at, 4), step.terms, lane_bits);
        if (owns) *at[0] = distance;
      });
    case Routine::gather:
    case Routine::put:
      return for_each_part<3>(step, worker, [&](T* const* at, Share, bool owns) {
        if (!owns) return;
        if (step.routine == Routine::gather) {
          *at[0] = gather({at[1], step.terms}, unsigned(step.argument), *at[2]);
        } else {
          put(at[0], step.terms, unsigned(step.argument), *at[2], *at[1]);
        }
      });
    case Routine::cholesky:
      return cholesky(matrices_of(step, worker));
    case Routine::solve:
      return solve_triangular(matrices_of(step, worker));
    case Routine::scatter:
      return scatter(matrices_of(step, worker));
  }
}

/// A step is read once by each multiprocessor, so without this each would begin with a wait for the far
/// cache.
static __device__ __forceinline__ void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" : : "l"(address));
#endif
}

/// `ends` has, for each strand, the number of the block after its last.
extern "C" __global__ void __launch_bounds__(1024, 1)
    phase_from_tables(const int* __restrict__ ends, const Strand* __restrict__ strands) {
  int index = 0;
  while (int(blockIdx.x) >= ends[index]) ++index;
  const Strand& strand = strands[index];
  const unsigned position = (blockIdx.x - strand.first_block) * blockDim.x + threadIdx.x;
  const unsigned team = strand.team;
  const unsigned slot = position / team;
  if (slot >= unsigned(strand.teams)) return;
  Worker worker{int(position % team), int(team), slot,
                reinterpret_cast<unsigned long long>(shared) + threadIdx.x / team * strand.shared_bytes,
                strand.spill + slot * strand.spill_bytes};
  const Step* const end = strand.end_step;
  for (; worker.task < strand.tiles; worker.task += strand.teams) {
    if (worker.task != slot) wait_for_team(worker.team);
    for (const Step* step = strand.first_step; step != end; ++step) {
      if (end - step > 2)
        prefetch(reinterpret_cast<const char*>(step + 2) + threadIdx.x % (sizeof(Step) / 32) * 32);
      if (step->waits) wait_for_team(worker.team);
      run_step(*step, worker);
    }
  }
}
