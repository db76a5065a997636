# The stand-in for NVIDIA's two libraries. tools/build makes it.
EXTRA_PROGRAMS += test/gpu/libcuda.so.1
test_gpu_libcuda_so_1_SOURCES = test/gpu/stand_in.c
test_gpu_libcuda_so_1_LDFLAGS = -shared
test_gpu_libcuda_so_1_LDADD =

test/gpu/libnvidia-ml.so.1: test/gpu/libcuda.so.1
	$(AM_V_GEN)ln -sf libcuda.so.1 $@
CLEANFILES += test/gpu/libcuda.so.1 test/gpu/libnvidia-ml.so.1
