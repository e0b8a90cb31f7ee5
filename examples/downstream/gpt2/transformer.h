// The kernels of GPT-2, for inference. kernels.h has their templates.
// clang-format off

// Looks up each token's row of `table`, and adds that of its position.
GPT_API void GPT_(embed)(
    THIndexTensor* tokens,  // [SHAPE length]
    THTensor* table,        // [SHAPE vocabulary, n]
    THTensor* positions,    // [SHAPE length, n]
    THTensor* output);      // [OUT] [SHAPE length, n]

// Computes a + b.
// [ELEMENTWISE]
GPT_API void GPT_(add)(
    THTensor* a,
    THTensor* b,        // [SHAPE like a]
    THTensor* output);  // [OUT] [SHAPE like a]

// The Gaussian error linear unit, in its tanh approximation.
// [ELEMENTWISE]
GPT_API void GPT_(gelu)(
    THTensor* input,
    THTensor* output);  // [OUT] [SHAPE like input]

// Gives each row mean 0 and variance 1, then multiplies it by `weight` and adds `bias`.
GPT_API void GPT_(layer_norm)(
    THTensor* input,   // [SHAPE rows, n]
    THTensor* weight,  // [SHAPE n]
    THTensor* bias,    // [SHAPE n]
    THTensor* output,  // [OUT] [SHAPE rows, n]
    double epsilon);   // added to the variance

// Multiplies `input` by the transpose of `weight`, and adds `bias`.
GPT_API void GPT_(linear)(
    THTensor* input,    // [SHAPE rows, m]
    THTensor* weight,   // [SHAPE n, m]
    THTensor* bias,     // [OPTIONAL] [SHAPE n]
    THTensor* output);  // [OUT] [SHAPE rows, n]

// Causal attention. The queries are those of the last `length` of the `seen` positions.
// Keys and values may be slices of a longer cache, but their last axis must be contiguous.
GPT_API void GPT_(attention)(
    THTensor* queries,  // [SHAPE length, heads, n]
    THTensor* keys,     // [STRIDED] [SHAPE heads, seen, n]
    THTensor* values,   // [STRIDED] [SHAPE heads, seen, n]
    THTensor* output);  // [OUT] [SHAPE length, heads, n]

// Draws a token for each row from the softmax of its `k` largest logits, so k = 1 is greedy.
GPT_API void GPT_(sample)(
    THTensor* logits,       // [SHAPE rows, vocabulary]
    THIndexTensor* tokens,  // [OUT] [SHAPE rows]
    int64_t k,
    double temperature,     // divides the logits
    THGenerator* generator);
