/* The simulator's own account of memory, and the log of it that outlives a kill. */
#include "driver.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic uint64_t used_bytes[SIM_MAX_DEVICES];
static _Atomic uint64_t live_bytes[SIM_MAX_DEVICES], live_host_bytes;
static struct sim_ledger *ledger;

/* This thread's records that are not yet marked as returned lie in [first, end). */
static __thread struct {
    uint64_t first, end;
    uint32_t tid;
} pending;

uint64_t device_free_bytes(int device)
{
    const uint64_t taken = used_bytes[device] + settings.other_process_bytes + settings.host_bytes;
    return taken < settings.device_bytes ? settings.device_bytes - taken : 0;
}

CUresult device_charge(int device, uint64_t bytes)
{
    if (device == HOST)
        return CUDA_SUCCESS;
    if (bytes > device_free_bytes(device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    used_bytes[device] += bytes;
    return CUDA_SUCCESS;
}

void device_refund(int device, uint64_t bytes)
{
    if (device != HOST)
        used_bytes[device] -= bytes;
}

void ledger_open(void)
{
    const char *const path = getenv("SIM_LEDGER");
    if (!path || !*path)
        return;

    const size_t bytes = sizeof *ledger + SIM_LEDGER_CAPACITY * sizeof ledger->records[0];
    const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || ftruncate(fd, (off_t)bytes))
        die("cannot create the file named by SIM_LEDGER");
    ledger = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ledger == MAP_FAILED)
        die("cannot map the file named by SIM_LEDGER");
    close(fd);
    ledger->magic = SIM_LEDGER_MAGIC;
}

void ledger_add(enum sim_op op, int device, uint64_t address, uint64_t bytes)
{
    _Atomic uint64_t *const live = device == HOST ? &live_host_bytes : &live_bytes[device];
    *live += op == SIM_ALLOC ? bytes : -bytes;
    if (!ledger)
        return;

    const uint64_t index = ledger->count;
    if (index == SIM_LEDGER_CAPACITY)
        die("the ledger is full");
    if (!pending.tid)
        pending.tid = syscall(SYS_gettid);
    ledger->records[index] = (struct sim_ledger_record){
        .address = address, .bytes = bytes, .tid = pending.tid, .device = device, .op = op
    };
    __atomic_store_n(&ledger->count, index + 1, __ATOMIC_RELEASE);

    if (pending.first == pending.end)
        pending.first = index;
    pending.end = index + 1;
}

void sim_ledger_returned(void)
{
    for (; pending.first < pending.end; pending.first++)
        if (ledger->records[pending.first].tid == pending.tid)
            ledger->records[pending.first].returned = 1;
}

uint64_t sim_live_bytes(int device)
{
    return device >= 0 && device < SIM_MAX_DEVICES ? live_bytes[device] : 0;
}

uint64_t sim_live_host_bytes(void)
{
    return live_host_bytes;
}

uint64_t sim_used_bytes(int device)
{
    return device >= 0 && device < SIM_MAX_DEVICES ? used_bytes[device] : 0;
}
