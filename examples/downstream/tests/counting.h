// clang-format off

// Returns how many tokens equal `padding`.
COUNT_API int64_t COUNT_(count_padding)(
    THTensor* tokens,
    real padding);

// Looks up one row of the table for each token.
COUNT_API void COUNT_(embed)(
    THTensor* tokens,        // [SHAPE ...]
    THFloatTensor* table,    // [SHAPE vocabulary, n]
    THFloatTensor* output);  // [OUT] [SHAPE ..., n]

// Returns the number of bits in a token.
COUNT_API int COUNT_(token_bits)(void);
