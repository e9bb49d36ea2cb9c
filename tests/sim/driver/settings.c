/* The driver's settings. Built a second time, with another default version, for the old driver. */
#include "../setting.h"
#include "driver.h"

#ifndef DEFAULT_DRIVER_VERSION
#define DEFAULT_DRIVER_VERSION 13000
#endif

struct settings settings;

void settings_load(void)
{
    const uint64_t devices = setting("SIM_DEVICES", SIM_DEFAULT_DEVICES);
    if (devices > SIM_MAX_DEVICES)
        die("SIM_DEVICES is above SIM_MAX_DEVICES");

    settings = (struct settings){
        .devices = (int)devices,
        .version = (int)setting("SIM_DRIVER_VERSION", DEFAULT_DRIVER_VERSION),
        .thunks = (int)setting("SIM_THUNKS", 0),
        .device_bytes = setting("SIM_DEVICE_BYTES", SIM_DEFAULT_DEVICE_BYTES),
        .other_process_bytes = setting("SIM_OTHER_PROCESS_BYTES", 0),
        .host_bytes = setting("SIM_HOST_BYTES", 0),
        .is_integrated = setting("SIM_INTEGRATED", 0),
        .is_numa_node = setting("SIM_NUMA_NODE", 0),
        .wsl = setting("SIM_WSL", 0),
        .keeps_small_copies = setting("SIM_KEEPS_SMALL_COPIES", 0),
    };
}

int sim_tool_device_count(void)
{
    driver_prepare();
    return settings.devices;
}

uint64_t sim_tool_device_bytes(void)
{
    driver_prepare();
    return settings.device_bytes;
}

uint64_t sim_tool_other_process_bytes(void)
{
    driver_prepare();
    return settings.other_process_bytes;
}
