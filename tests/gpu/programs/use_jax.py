"""Computes with JAX, and prints the size of its pool."""

import jax

ROUNDS = 10


def main() -> None:
    double = jax.jit(lambda values: values * 2)
    values = jax.numpy.ones(1 << 20)
    for _ in range(ROUNDS):
        values = double(values)
    print("result", float(values.max()), 2**ROUNDS)
    print("launches", ROUNDS)
    print("pool_bytes", jax.devices("gpu")[0].memory_stats()["pool_bytes"])


if __name__ == "__main__":
    main()
