// Layers that thnn.nn has never heard of. All but the last avoid THNN's usual names.
// clang-format off

// Raises positive numbers to a power.
NOVEL_API void NOVEL_(power)(
    THTensor* x,
    THTensor* y,  // [OUT] [SHAPE like x]
    double exponent = 2,
    bool negate = true);

// [BACKWARD of power]
NOVEL_API void NOVEL_(power_slope)(
    THTensor* base,   // [EQUALS x]
    THTensor* above,  // [MODIFIED if negate] [GRADIENT of y]
    THTensor* below,  // [ACCUMULATE] [GRADIENT of x]
    double p,         // [EQUALS exponent]
    bool negate);

// The sum of importance * (guess - truth) ** exponent.
NOVEL_API void NOVEL_(power_loss)(
    THTensor* guess,       // [SHAPE ...]
    THTensor* truth,       // [SHAPE ...]
    THTensor* importance,  // [OPTIONAL] [SHAPE ...]
    THTensor* cost,        // [OUT] [SHAPE 1 element]
    THTensor* slopes,      // [OUT] [SAVED] [SHAPE ...]
    int exponent);

// [BACKWARD of power_loss]
NOVEL_API void NOVEL_(power_loss_slope)(
    THTensor* slopes,  // [SAVED]
    THTensor* pull);   // [OUT] [GRADIENT of guess]

// x * gain + shift. Its two backward kernels give one name to different gradients.
NOVEL_API void NOVEL_(affine)(
    THTensor* x,      // [SHAPE rows, features]
    THTensor* gain,   // [SHAPE features]
    THTensor* shift,  // [SHAPE features]
    THTensor* y);     // [OUT] [SHAPE like x]

// [BACKWARD of affine]
NOVEL_API void NOVEL_(affine_gain)(
    THTensor* x,
    THTensor* gain,
    THTensor* above,  // [GRADIENT of y]
    THTensor* below,  // [OUT] [GRADIENT of x]
    THTensor* total,  // [ACCUMULATE] [GRADIENT of gain]
    double rate);     // [SCALE]

// [BACKWARD of affine]
NOVEL_API void NOVEL_(affine_shift)(
    THTensor* above,  // [GRADIENT of y]
    THTensor* total,  // [ACCUMULATE] [GRADIENT of shift]
    int rows);

// exp(x * rate). It uses up x.
NOVEL_API void NOVEL_(grow)(
    THTensor* x,       // [MODIFIED] [SHAPE rows, n]
    THTensor* rate,    // [SHAPE n]
    THTensor* y,       // [OUT] [SHAPE like x]
    THTensor* scale);  // [OUT] [SAVED] [SHAPE like x] x as it was

// [BACKWARD of grow]
NOVEL_API void NOVEL_(grow_slope)(
    THTensor* scale,    // [SAVED]
    THTensor* rate,
    THTensor* y,
    THTensor* above,    // [GRADIENT of y]
    THTensor* below,    // [OUT] [GRADIENT of x]
    THTensor* by_row);  // [OUT] [GRADIENT of rate] [SHAPE like y]

// input * weight, and `factor` times that in training. It has no gradient marks.
NOVEL_API void NOVEL_(Plain_updateOutput)(
    THTensor* weight,  // [SHAPE n]
    THTensor* input,   // [SHAPE n]
    THTensor* output,  // [OUT] [SHAPE n]
    THTensor* slopes,  // [OUT] [SHAPE n]
    double factor,
    bool train);

NOVEL_API void NOVEL_(Plain_updateGradInput)(
    THTensor* gradOutput,  // [SHAPE n]
    THTensor* gradInput,   // [OUT] [SHAPE n]
    THTensor* slopes);     // [SHAPE n]

NOVEL_API void NOVEL_(Plain_accGradParameters)(
    THTensor* input,       // [SHAPE n]
    THTensor* gradOutput,  // [SHAPE n]
    THTensor* gradWeight,  // [ACCUMULATE] [SHAPE n]
    double factor,
    bool train,
    double scale);
