/* As much of cuFFT as cupy.fft.fft calls. Each plan asks for a work area of 1 MiB. */
#include <stddef.h>

int cufftCreate(int *plan)
{
    *plan = 1;
    return 0;
}

int cufftMakePlan1d(int plan, int length, int type, int batch, size_t *work_bytes)
{
    (void)plan, (void)length, (void)type, (void)batch;
    *work_bytes = 1 << 20;
    return 0;
}

#define SUCCEEDS(name) \
    int name(void) \
    { \
        return 0; \
    }
SUCCEEDS(cufftSetAutoAllocation)
SUCCEEDS(cufftSetWorkArea)
SUCCEEDS(cufftSetStream)
SUCCEEDS(cufftExecC2C)
SUCCEEDS(cufftDestroy)
