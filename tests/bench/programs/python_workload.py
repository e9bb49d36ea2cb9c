"""python_workload.py LIBRARY FRAMES CALLS: makes CUDA calls under that many Python frames.

The library's loop makes and times the calls, so that the interpreter's own speed adds no noise. The
functions are all different, have a dozen lines each, and are loaded as from .pyc files, which leaves
the least of them hashed. Every third is reached through C, as a PyTorch module's __call__ is.
"""

import ctypes
import functools
import marshal
import sys

SOURCE = """
def layer_{n}(x, scale=1.0, bias=None):
    if x is None:
        hidden = x.view(x.size(0), -1, scale)
        query, key, value = hidden.chunk(3, dim=-1)
        scores = query @ key.transpose(-2, -1) * scale
        if bias is not None:
            scores = scores + bias[:, : x.size(1)]
        weights = scores.softmax(dim=-1)
        x = (weights @ value).reshape(x.shape)
    result = inner(x)
    if bias is not None:
        raise ValueError(f"unexpected bias of shape {{bias.shape}}")
    return result
"""
FILE = "/home/user/project/.venv/lib/python3/site-packages/model/layers/layer_{n}.py"

library = ctypes.CDLL(sys.argv[1])
call = library.timed_calls
call.restype = ctypes.c_double
for n in range(1, int(sys.argv[2])):
    code = compile(SOURCE.format(n=n), FILE.format(n=n), "exec")
    scope = {"inner": call}
    exec(marshal.loads(marshal.dumps(code)), scope)
    call = scope[f"layer_{n}"]
    if n % 3 == 0:
        call = functools.partial(call)
print(f"call_ns {call(int(sys.argv[3])):.2f}")
