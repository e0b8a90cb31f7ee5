// Kernels with one bug each, and then correct ones that are hard to check.
// clang-format off

P_API void P_(skips_the_fourth)(
    THTensor* x,   // [SHAPE rows, n]
    THTensor* y);  // [OUT] [SHAPE like x]

P_API void P_(forgets_an_empty_sum)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE 1 element]

P_API void P_(adds_to_its_result)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(writes_pairs)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

// [FORMULA slide(n, k) = n - k + 1 where k > 0, n >= k]
P_API void P_(reads_too_far)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE slide(n, width)]
    int width);

P_API void P_(changes_its_input)(
    THTensor* x,   // [SHAPE ...]
    THTensor* y);  // [OUT] [SHAPE ...]

// [ELEMENTWISE]
P_API void P_(is_not_elementwise)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(ignores_strides)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(restarts_in_each_thread)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(differs_in_float)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(sums_in_storage)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE 1 element]

P_API void P_(drifts_in_bfloat16)(
    THTensor* x,   // [SHAPE n]
    THTensor* w,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

// Correct only if `limit` is at least 256, and `explains` is true.
P_API void P_(refuses_long_rows)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE n]
    int limit,
    bool explains);

typedef enum { Copy = 10, Forget = 20 } Mode;

P_API void P_(lacks_a_mode)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE n]
    Mode mode = Copy);

P_API void P_(spoils_a_list)(
    TensorList xs);  // [SHAPE n]

P_API void P_(trusts_a_list)(
    IntList places,
    THTensor* y);  // [MODIFIED] [SHAPE n]

P_API void P_(ignores_its_mark)(
    THTensor* x,   // [STRIDED] [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

P_API void P_(keeps_a_large_buffer)(
    THTensor* x,        // [SHAPE n]
    THTensor* y,        // [OUT] [SHAPE n]
    THTensor* buffer);  // [BUFFER]

P_API void P_(trusts_indices)(
    THTensor* x,              // [SHAPE n]
    THIndexTensor* position,  // [SHAPE 1]
    THTensor* y);             // [ACCUMULATE] [SHAPE n]

P_API void P_(checks_too_late)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [ACCUMULATE] [SHAPE n]
    double rate);

P_API void P_(product)(
    THTensor* x,   // [SHAPE batch?, n]
    THTensor* w,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE like x]

// [BACKWARD of product]
P_API void P_(forgets_the_batch)(
    THTensor* x,
    THTensor* dy,   // [GRADIENT of y]
    THTensor* dw);  // [ACCUMULATE] [GRADIENT of w]

// [BACKWARD of product]
P_API void P_(forgets_the_scale)(
    THTensor* w,
    THTensor* dy,   // [GRADIENT of y]
    THTensor* dx,   // [ACCUMULATE] [GRADIENT of x]
    double scale);  // [SCALE]

// Correct, for values above 2.
P_API void P_(logarithm)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

// Correct, for a multiple of 1000.
P_API void P_(picky)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE n]
    int base);

// Correct, and it would spend hours on a huge array, which nothing copies.
P_API double P_(strided_sum)(
    THTensor* x);  // [STRIDED] [SHAPE n]

// Correct, for its defaults.
P_API void P_(needs_its_defaults)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE n]
    int base = 1000, real offset = 1.1, const char* label = "a");

// Correct, and it jumps at every whole number.
P_API void P_(fraction)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE n]

// [BACKWARD of fraction]
P_API void P_(fraction_backward)(
    THTensor* dy,   // [GRADIENT of y]
    THTensor* dx);  // [OUT] [GRADIENT of x]

// Correct, and its data decide the size of its result.
P_API void P_(positives)(
    THTensor* x,
    THTensor* y);  // [OUT] [SHAPE ?]

// [INDEPENDENT]
P_API void P_(looks_at_the_first_row)(
    THTensor* x,   // [SHAPE ..., n]
    THTensor* y);  // [OUT] [SHAPE ..., n]

// Correct, for long rows alone.
// [FORMULA blocks(n) = n / 32 where n >= 64, n % 32 == 0]
P_API void P_(block_starts)(
    THTensor* x,   // [SHAPE n]
    THTensor* y);  // [OUT] [SHAPE blocks(n)]

// Correct, and nothing can know what `handle` points to.
P_API void P_(opaque)(
    THTensor* x,  // [SHAPE n]
    THTensor* y,  // [OUT] [SHAPE n]
    void* handle);
