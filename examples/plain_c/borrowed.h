// Functions of zlib and OpenBLAS, with the prototypes of zlib.h and cblas.h. Only the marks and the
// defaults are new.

typedef unsigned long uLong;
typedef unsigned int uInt;
typedef unsigned char Bytef;

// Continues the checksum `crc` over more bytes.
C_API uLong crc32(uLong crc,         // 0 at the start
                  const Bytef* buf,  // [SHAPE len]
                  uInt len);         // [DERIVED]

C_API uLong adler32(uLong adler,       // 1 at the start
                    const Bytef* buf,  // [SHAPE len]
                    uInt len);         // [DERIVED]

typedef int blasint;
typedef enum CBLAS_ORDER { CblasRowMajor = 101, CblasColMajor = 102 } CBLAS_ORDER;
typedef enum CBLAS_TRANSPOSE {
  CblasNoTrans = 111,
  CblasTrans = 112,
  CblasConjTrans = 113
} CBLAS_TRANSPOSE;

// [FORMULA some(n) = n where n > 0: BLAS would leave y unwritten]

// y = alpha * a @ x, or the same with a transposed. This build of OpenBLAS prefixes its symbols.
C_API void scipy_cblas_sgemv(const enum CBLAS_ORDER order,  // [EQUALS CblasRowMajor]
                             const enum CBLAS_TRANSPOSE trans = CblasNoTrans,
                             const blasint m,  // [DERIVED]
                             const blasint n,  // [DERIVED]
                             const float alpha = 1,
                             const float* a,       // [SHAPE some(m), some(n)]
                             const blasint lda,    // [EQUALS n]
                             const float* x,       // [SHAPE m if trans - CblasNoTrans else n]
                             const blasint incx,   // [EQUALS 1]
                             const float beta,     // [EQUALS 0]
                             float* y,             // [SHAPE n if trans - CblasNoTrans else m]
                             const blasint incy);  // [EQUALS 1]
