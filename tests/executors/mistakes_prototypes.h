// Kernels that make the mistake that their arguments ask for.

// clang-format off

// output = {0, 0}, then output[i] = 7 and totals[j] += 1.
TH_API void CHECKED_(poke)(
    THTensor *output,  // [OUT] [SHAPE 2]
    THTensor *totals,  // [ACCUMULATE]
    long i, long j);

TH_API long CHECKED_(size)(
    THTensor *input,  // [OPTIONAL]
    int axis, bool of_shape);
