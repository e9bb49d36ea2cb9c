"""snapshot_train.py [oom]: trains a small model, and leaves PyTorch's own account in real.pickle."""

import json
import sys

import torch


def dump(*_):
    torch.cuda.memory._dump_snapshot("real.pickle")


torch.cuda.memory._record_memory_history(stacks="python")
layers = [torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.Adam(model.parameters())
for rows in [512, 2048, 256]:
    optimizer.zero_grad()
    model(torch.empty(rows, 1024, device="cuda")).sum().backward()
    optimizer.step()
    torch.cuda.empty_cache()
print(json.dumps({"parameters": sum(p.nbytes for p in model.parameters())}))
if sys.argv[1:] == ["oom"]:
    torch._C._cuda_attach_out_of_memory_observer(dump)
    model(torch.empty(1 << 16, 1024, device="cuda"))
dump()
