"""The same with the real PyTorch, whose own counters are the truth."""

import gputrace
import pytest
import torch

losses = []


@pytest.fixture(scope="module")
def model():
    return torch.nn.Linear(256, 256).cuda()


def loss_of(model):
    return model(torch.empty(64, 256, device="cuda")).relu().sum()  # the loss


@pytest.mark.limit_gpu_memory("1 MiB")
def test_that_makes_the_workspaces(model):
    before = torch.cuda.memory_allocated()
    loss_of(model).backward()
    model.zero_grad()
    assert torch.cuda.memory_allocated() > before + (1 << 20)


def test_of_a_training_step():
    model = torch.nn.Linear(256, 256).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, foreach=False)
    loss_of(model).backward()
    optimizer.step()


def test_that_track_agrees_with_pytorch(model):
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    with gputrace.track() as tracked:
        loss = loss_of(model)
        torch.empty(1 << 26, device="cuda")
    assert loss.grad_fn
    assert tracked.left_bytes == torch.cuda.memory_allocated() - before > 0
    assert tracked.peak_bytes == torch.cuda.max_memory_allocated() - before


def test_fails_for_a_loss_with_its_graph(model):
    losses.append(loss_of(model))


def test_fails_for_gradients(model):
    loss_of(model).backward()
