prefix=${pcfiledir}/../..

Name: thnn
Description: THNN's neural-network kernels behind a C ABI
Version: @VERSION@
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -Wl,-rpath,${prefix}/lib -lTHNN -lTH
