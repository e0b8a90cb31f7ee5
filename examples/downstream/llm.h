// The kernels, declared once for every element type. Only the generator reads this file.
// clang-format off

// Divides each row by its root mean square, then multiplies it by `weight`.
// [INDEPENDENT]
LLM_API void LLM_(rms_norm)(
    THTensor* input,   // [SHAPE ..., n]
    THTensor* weight,  // [SHAPE n]
    THTensor* output,  // [OUT] [SHAPE ..., n]
    THTensor* scale,   // [OUT] [SAVED] [SHAPE ...] one over each row's root mean square
    double epsilon);   // added to the mean square

// [BACKWARD of rms_norm]
LLM_API void LLM_(rms_norm_backward)(
    THTensor* input,
    THTensor* weight,
    THTensor* scale,         // [SAVED]
    THTensor* grad_output,   // [GRADIENT of output]
    THTensor* grad_input,    // [OUT] [GRADIENT of input]
    THTensor* grad_weight);  // [OUT] [GRADIENT of weight]

// Rotary position embedding: turns each pair of neighbouring features by its own angle.
// [INDEPENDENT]
LLM_API void LLM_(rotary)(
    THTensor* input,    // [SHAPE ..., length, 2 * pairs]
    THTensor* angles,   // [SHAPE length, pairs] in radians
    THTensor* output);  // [OUT] [SHAPE ..., length, 2 * pairs]
