// Kernels that exist to show what the binding runtime does with their arguments.
// clang-format off

// Not element-wise: a result written over its input would be wrong.
TH_API void PROBE_(Reverse)(
    THTensor *input,
    THTensor *output);  // [OUT] the elements of input, last first

// Quotes "like this", a back\slash, */, ]], {{ braces }} and an accent: é.
TH_API double PROBE_(Mix)(THTensor *in, double lambda, int def);

TH_API int PROBE_(EchoInt)(int value);
TH_API int64_t PROBE_(EchoLong)(int64_t value);
TH_API uint8_t PROBE_(EchoByte)(uint8_t value);
TH_API uint64_t PROBE_(EchoUnsigned)(uint64_t value);
TH_API real PROBE_(EchoReal)(real value);
TH_API bool PROBE_(EchoFlag)(bool value);
TH_API uint64_t PROBE_(SeedOf)(THGenerator *generator);

// One parameter for each way in which `ops` supplies them.
TH_API void PROBE_(Everything)(
    THNNState *state,
    THIndexTensor *order,   // positions in input
    THTensor *input,
    THTensor *output,       // [OUT] scale times input[order], plus both biases
    THTensor *bias,         // [OPTIONAL]
    THTensor *columns,      // [BUFFER] gets one element
    THTensor *ones,         // [BUFFER] [OPTIONAL] gets two elements
    THIndexTensor *counts,  // [OUT] [SAVED] the sizes of the buffers, or -1
    THTensor *total,        // [OUT] [OPTIONAL]
    accreal scale,
    THTensor *lateBias);    // [OPTIONAL]

TH_API void PROBE_(Partial_updateGradInput)(
    THTensor *input,
    THTensor *gradInput,  // [MODIFIED] only its first element is written
    accreal value);

TH_API void PROBE_(Sized_updateOutput)(
    THTensor *input,   // [MODIFIED] [SAVED] doubled
    THTensor *output); // [MODIFIED] filled with its own size

TH_API void PROBE_(Accumulate)(
    THTensor *input,
    THTensor *total);  // [ACCUMULATE]

TH_API void PROBE_(Ones)(
    THTensor *output,  // [OUT]
    int64_t count);

TH_API void PROBE_(Tally)(
    THTensor *input,
    THBoolTensor *positive,  // [OUT]
    THByteTensor *counts);   // [MODIFIED] goes up where input is positive

TH_API void PROBE_(Fail)(
    THTensor *input,
    THTensor *output,  // [OUT] sized before the failure
    int kind);

// Sets signals[0], waits for signals[1], then returns the sum of input.
TH_API double PROBE_(SumAfterSignal)(
    THTensor *input,
    THIntegerTensor *signals);  // [MODIFIED]
