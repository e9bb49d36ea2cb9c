"""Keeps tensors in the ways that could trip a search for holders, and then runs out of memory."""

import gc

import torch
from torch.utils.checkpoint import checkpoint

calls = []


def mib(count, **options):
    return torch.empty(count << 18, device="cuda", **options)


class Nosy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        calls.append(function)
        return super().__torch_function__(function, types, args, kwargs)

    @property
    def shape(self):
        calls.append("shape")


class Wrapper(torch.Tensor):
    def __new__(cls, inner):
        wrapper = cls._make_wrapper_subclass(
            cls, inner.shape, device="cuda", dispatch_sizes_strides_policy="sizes"
        )
        wrapper.inner = inner
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        calls.append(function)


class Mode(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is not torch.empty:
            calls.append(function)
        return function(*args, **kwargs or {})


class Custom(torch.autograd.Function):
    @staticmethod
    def forward(context, value):
        context.save_for_backward(mib(1))
        context.extra = mib(1)
        return value.sum()


def watch(layer):
    seen = [mib(1)]
    layer.register_forward_hook(lambda *arguments: seen.pop())


def unpack(box):
    calls.append("unpack")


def recomputed(value):
    calls.append("checkpoint")
    return value.sin().sum()


def run_out():
    batch = torch.empty(2048, 4096, dtype=torch.float16, device="cuda")
    print("allocated", torch.cuda.memory_allocated())
    with Mode():
        return batch, mib(4096)


whole = mib(8)
views = [whole[1:], whole.view(-1, 2), whole.detach()]
sliver = mib(4)[100:101]
model = torch.nn.Sequential(
    *(torch.nn.Linear(512, 512, bias=False) for _ in range(2))
).cuda()
optimizer = torch.optim.SGD(model.parameters())
for weight in optimizer.param_groups[0]["params"]:
    weight.grad = torch.empty_like(weight)
del weight
watch(model[1])
nosy = mib(1).as_subclass(Nosy)
wrapper = Wrapper(mib(1))
storage = mib(1).untyped_storage()
lazy = mib(1)
lazy_clone = torch._lazy_clone(lazy)
leaf = mib(1, requires_grad=True)
with torch.autograd.graph.saved_tensors_hooks(lambda tensor: [tensor.detach()], unpack):
    packed = leaf.exp().sum()
custom = Custom.apply(leaf)
checkpointed = checkpoint(recomputed, leaf, use_reentrant=False)
sparse = torch.empty(4, 4, layout=torch.sparse_coo)
on_meta = torch.empty(4, device="meta")

calls.clear()
before = torch.cuda.memory_allocated()
try:
    run_out()
except torch.OutOfMemoryError:
    pass
assert not calls, calls
assert gc.isenabled()
assert torch.cuda.memory_allocated() == before
nosy.dim()
assert calls
print("nothing was disturbed")
raise SystemExit(1)
