// Kernels that hand their arguments straight to one primitive of an executor.

// clang-format off

// [FAMILY primitives]

// output[i][j][k] = 100 * i + 10 * j + k
TH_API void PRIMITIVES_(grid)(
    THTensor *output,  // [OUT]
    long first, long second, long third);

// output = a * b + the row's number, for matrices.
// [ELEMENTWISE]
TH_API void PRIMITIVES_(mapRows)(
    THTensor *a, THTensor *b,
    THTensor *output);  // [OUT]

// The row sums of a matrix, by the vectorised sum and by the general reduction.
TH_API void PRIMITIVES_(sumRows)(
    THTensor *input,
    THTensor *vectorised,  // [OUT]
    THTensor *general);    // [OUT]

// Adds values[g][j] to sums[g][indices[g][j]].
TH_API void PRIMITIVES_(scatter)(
    THTensor *values, THIndexTensor *indices,
    THTensor *sums);  // [ACCUMULATE]

TH_API void PRIMITIVES_(sortRows)(
    THTensor *keys,        // [MODIFIED]
    THIndexTensor *order,  // [OUT]
    bool descending);

TH_API void PRIMITIVES_(topK)(
    THTensor *keys,        // [SHAPE rows, length]
    THTensor *top,         // [OUT] [SHAPE rows, k]
    THIndexTensor *order,  // [OUT] [SHAPE rows, k]
    int k, bool largest);

#ifdef THC_GENERIC_FILE
// Each element less the sum of its row.
TH_API void PRIMITIVES_(centreRows)(
    THTensor *input,    // [SHAPE rows, length]
    THTensor *output);  // [OUT] [SHAPE like input]
#endif

// erf, sin, cos and floor of x, and x to the power y.
TH_API void PRIMITIVES_(functions)(
    THTensor *x,        // [SHAPE n]
    THTensor *y,        // [SHAPE n]
    THTensor *output);  // [OUT] [SHAPE 5, n]

TH_API void PRIMITIVES_(dequantize)(
    THTensor *scales,   // [SHAPE n]
    THBoolTensor *codes,  // [SHAPE n] bytes, which the kernel reads as signed
    THTensor *output,   // [OUT] [SHAPE n]
    THTensor *total);   // [OUT] [SHAPE 1]

TH_API void PRIMITIVES_(scan)(
    THIndexTensor *terms,
    THIndexTensor *sums);  // [OUT]

// A batch of products. Bits 0, 1 and 2 of `transposed` say that c, a and b are stored transposed.
TH_API void PRIMITIVES_(gemm)(
    THTensor *c,  // [MODIFIED]
    THTensor *a, THTensor *b, int transposed, double alpha, double beta);

// The 128 bits of draw number `position` under `seed`, as four 32-bit words.
TH_API void PRIMITIVES_(randomBits)(
    THIndexTensor *words,  // [OUT]
    long seed, long position);

TH_API double PRIMITIVES_(readFirst)(THTensor *input);
