TH_API void OWN_(twice)(THTensor* x,   // [SHAPE ...]
                        THTensor* y);  // [OUT] [SHAPE ...]
