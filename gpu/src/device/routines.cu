// What the interpreter and the specialised kernels both call, so that they add in one order and get the same
// bits. The prelude before it defines the types T and Index, and a function for each elementwise operation.

/// The threads that share a tile are its team: a part of a warp, a warp or a block.
static __device__ __forceinline__ void wait_for_team(Index size) {
  if (size > 32) {
    __syncthreads();
  } else {
    __syncwarp();
  }
}

/// The numbers along a loop that is summed.
struct Terms {
  const T* first;
  Index step;

  __device__ __forceinline__ T operator[](Index k) const { return first[k * step]; }
};

/// A loop that `ways` neighbouring threads share. This one takes the terms way, way + ways, and so on.
struct Share {
  Index length;
  int way;
  int way_bits;  ///< The base-2 logarithm of the ways.
};

/// Each of the threads gets the whole result. All threads of a warp that have not ended must call it
/// together.
template <class Take, class Join>
static __device__ __forceinline__ T fold(T total, Share share, Take take, Join join) {
  const Index rounds = share.length >> share.way_bits;
#pragma unroll unrolled_terms
  for (Index round = 0; round < rounds; ++round) total = take(total, (round << share.way_bits) + share.way);
  const Index done = rounds << share.way_bits;
  if (done < share.length && done + share.way < share.length) total = take(total, done + share.way);
  for (int apart = (1 << share.way_bits) / 2; apart > 0; apart /= 2)
    total = join(total, __shfl_xor_sync(whole_warp, total, apart));
  return total;
}

template <class Join>
static __device__ __forceinline__ T fold_terms(T start, Terms x, Share share, Join join) {
  const auto take = [&](T total, Index k) { return join(total, x[k]); };
  return fold(start, share, take, join);
}

static __device__ __forceinline__ T sum_of(Terms x, Share share) {
  return fold_terms(0, x, share, [](T a, T b) { return a + b; });
}

static __device__ __forceinline__ T max_of(Terms x, Share share) {
  return fold_terms(-infinity(), x, share, [](T a, T b) { return op_maximum(a, b); });
}

static __device__ __forceinline__ T min_of(Terms x, Share share) {
  return fold_terms(infinity(), x, share, [](T a, T b) { return op_minimum(a, b); });
}

static __device__ __forceinline__ T dot_of(Terms x, Terms y, Share share) {
  const auto take = [&](T total, Index k) { return fma(x[k], y[k], total); };
  return fold(0, share, take, [](T a, T b) { return a + b; });
}

static __device__ __forceinline__ Terms terms_of_lane(Terms own, int lane) {
  const auto address = reinterpret_cast<unsigned long long>(own.first);
  return {reinterpret_cast<const T*>(__shfl_sync(whole_warp, address, lane)), own.step};
}

/// Few distances cancel. The team's threads in this warp, 2 to the power of `lane_bits`, recompute each in
/// turn.
static __device__ __forceinline__ T finish_distance(bool wanted, T partial, T norm, Terms a, Terms b,
                                                    Index length, int lane_bits) {
  T distance = partial + norm;
  bool cancels = wanted && !(distance > norm * cancellation_ratio);
  if (cancels && a.first == b.first && a.step == b.step && norm < infinity()) {
    distance = 0;
    cancels = false;
  }
  const int lane = threadIdx.x % 32;
  const int first_lane = lane >> lane_bits << lane_bits;
  unsigned left = __ballot_sync(whole_warp, cancels) >> first_lane & whole_warp >> (32 - (1 << lane_bits));
  for (; __ballot_sync(whole_warp, left != 0) != 0; left &= left - 1) {
    const int owner = left == 0 ? lane : first_lane + __ffs(left) - 1;
    const Terms x = terms_of_lane(a, owner);
    const Terms y = terms_of_lane(b, owner);
    const auto take = [&](T total, Index k) { return fma(x[k] - y[k], x[k] - y[k], total); };
    const T total = fold(0, {length, lane - first_lane, lane_bits}, take, [](T p, T q) { return p + q; });
    if (left != 0 && owner == lane) distance = total;
  }
  return distance;
}

static __device__ __forceinline__ T gather(Terms column, unsigned rows, T position) {
  const unsigned row = to_word(position);
  return row < rows ? column[row] : 0;
}

static __device__ __forceinline__ void put(T* column, Index width, unsigned rows, T position, T value) {
  const unsigned row = to_word(position);
  if (row < rows) column[Index(row) * width] = value;
}

template <class Number>
struct Matrix {
  Number* first;
  Index row_step;
  Index column_step;

  __device__ __forceinline__ Number& operator()(Index row, Index column) const {
    return first[row * row_step + column * column_step];
  }
};

/// An instruction on whole matrices, as one thread of its team sees it. `second` is there if it has two
/// inputs.
struct MatrixWork {
  Matrix<T> out;
  Matrix<const T> first;
  Matrix<const T> second;
  Index rows;
  Index columns;
  Index argument;
  Index thread;
  Index team;
};

/// Column by column. Each row's thread finds the pivot for itself, which saves a barrier.
static __device__ __forceinline__ void cholesky(MatrixWork work) {
  const auto [lower, a, unused, size, columns, argument, thread, team] = work;
#pragma unroll 1
  for (Index j = 0; j < size; ++j) {
#pragma unroll 1
    for (Index i = thread; i < size; i += team) {
      T pivot = a(j, j);
      T rest = a(i, j);
      const auto take = [&, &lower = lower](Index k) {
        pivot = fma(-lower(j, k), lower(j, k), pivot);
        rest = fma(-lower(i, k), lower(j, k), rest);
      };
      Index k = 0;
#pragma unroll 1
      for (; k + 4 <= j; k += 4) {
        for (Index next = 0; next < 4; ++next) take(k + next);
      }
      // Unrolled, the remainder gets a wide load that reaches into column j while other threads write it.
#pragma unroll 1
      for (; k < j; ++k) take(k);
      lower(i, j) = i < j ? 0 : i == j ? sqrt(pivot) : rest / sqrt(pivot);
    }
    wait_for_team(team);
  }
}

/// Row by row, each thread takes the newest row of the solution off its own entries. The entries of the next
/// row are then complete, and are divided by their pivot.
static __device__ __forceinline__ void solve_triangular(MatrixWork work) {
  const auto [x, lower, b, rows, columns, transposed, thread, team] = work;
#pragma unroll 1
  for (Index step = 0; step < rows; ++step) {
    const Index next = transposed ? rows - 1 - step : step;
    const Index newest = transposed ? next + 1 : next - 1;
#pragma unroll 1
    for (Index i = thread; i < (rows - step) * columns; i += team) {
      const Index row = transposed ? next - i / columns : next + i / columns;
      const Index column = i % columns;
      const T rest = step == 0 ? b(row, column)
                               : fma(transposed ? -lower(newest, row) : -lower(row, newest),
                                     x(newest, column), x(row, column));
      x(row, column) = row == next ? rest / lower(row, row) : rest;
    }
    wait_for_team(team);
  }
}

/// A thread owns one column of some of the rows, and looks at every position in turn. So there are no
/// atomics, and the order of the sums is fixed.
static __device__ __forceinline__ void scatter(MatrixWork work) {
  const auto [out, values, positions, count, width, rows, thread, team] = work;
  const Index owners = team < width ? 1 : team / width < rows ? team / width : rows;
#pragma unroll 1
  for (Index i = thread; i < owners * width; i += team) {
    const Index owner = i / width;
    T* const column = out.first + i % width;
    for (Index row = owner; row < rows; row += owners) column[row * width] = 0;
    for (Index k = 0; k < count; ++k) {
      const unsigned row = to_word(positions(k, 0));
      if (row < unsigned(rows) && Index(row) % owners == owner)
        column[Index(row) * width] += values(k, i % width);
    }
  }
}
