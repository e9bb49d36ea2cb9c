"""Prints what the CUDA driver is and which GPU it has, or exits with why there is none."""

import ctypes
import sys


def main() -> None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(str(error))
    result = driver.cuInit(0)
    if result:
        sys.exit(f"cuInit gave error {result}")

    name, version = ctypes.create_string_buffer(256), ctypes.c_int()
    if not hasattr(driver, "cuDeviceGetName") or driver.cuDeviceGetName(name, 255, 0):
        sys.exit("the driver has no device")
    driver.cuDriverGetVersion(ctypes.byref(version))
    print("device", name.value.decode())
    print("version", f"{version.value // 1000}.{version.value % 1000 // 10}")
    print("driver", "simulated" if hasattr(driver, "sim_live_bytes") else "real")


if __name__ == "__main__":
    main()
