"""Trains or runs a model in one of the usual ways, and writes down what each tensor was for."""

import os
import signal
from functools import partial

import purposes
import stopping
import torch
import torch.distributed as dist
from common import build_model, parse_arguments, random_tokens
from purposes import look, phase

from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.utils.checkpoint import checkpoint

OPTIMIZERS = {
    "adam": partial(torch.optim.Adam, foreach=False),
    "foreach": partial(torch.optim.AdamW, foreach=True),
    "fused": partial(torch.optim.AdamW, fused=True),
    "sgd": partial(torch.optim.SGD, lr=0.1, momentum=0.9),
    "rmsprop": torch.optim.RMSprop,
}

args = parse_arguments(
    task="train",
    optimizer="foreach",
    precision="float32",
    made="moved",
    checkpointing="off",
    ddp="off",
    zero="none",
    ending="exit",
    accumulate=1,
    steps=3,
    rows=8,
    length=128,
    width=256,
)


def make_model():
    build = partial(build_model, args.model, width=args.width, layers=3)
    if args.made == "on_device":
        with torch.device("cuda"):
            return build()
    model = build()
    if args.made == "loaded":
        model.save_pretrained("saved")
        return type(model).from_pretrained(
            "saved", device_map="cuda", attn_implementation="eager", use_kernels=False
        )
    return model.to("cuda", torch.bfloat16 if args.precision == "bfloat16" else None)


def checkpoint_layers(model):
    lists = (torch.nn.ModuleList, torch.nn.Sequential)
    layers = next(each for each in model.modules() if isinstance(each, lists))
    if args.model != "own":
        model.config.use_cache = False

    def run(forward, *inputs, **options):
        function = partial(purposes.as_forward(forward), **options)
        reentrant = args.checkpointing == "reentrant"
        return checkpoint(function, *inputs, use_reentrant=reentrant)

    for layer in layers:
        layer.forward = partial(run, layer.forward)


def distribute(model):
    def reduce(group, bucket):
        purposes.see("gradients", [bucket.buffer()])
        return allreduce_hook(group, bucket)

    dist.init_process_group("gloo", rank=0, world_size=1, store=dist.HashStore())
    wrapped = torch.nn.parallel.DistributedDataParallel(
        model, gradient_as_bucket_view=args.ddp == "view"
    )
    wrapped.register_comm_hook(None, reduce)
    return wrapped


def train(model, optimizer):
    is_mixed = args.precision in ("mixed", "scaled")
    dtype = torch.float16 if args.precision == "scaled" else torch.bfloat16
    scaler = torch.amp.GradScaler(enabled=args.precision == "scaled")
    for _ in range(args.steps):
        optimizer.zero_grad(set_to_none=args.zero == "none")
        for _ in range(args.accumulate):
            batch = random_tokens(args.rows, args.length).cuda()
            with phase("activations"), torch.autocast("cuda", dtype, is_mixed):
                loss = scaler.scale(model(batch, labels=batch).loss)
            with phase("temporaries"):
                loss.backward()
            look(model, optimizer)
        with phase("temporaries"):
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
        look(model, optimizer)


@torch.no_grad()
def infer(model):
    for _ in range(args.steps):
        batch = random_tokens(args.rows, args.length).cuda()
        with phase("activations"):
            if args.task == "generate":
                model.generate(batch, **stopping.after(8))
            else:
                model(batch, labels=batch)


torch.cuda.init()
purposes.start()
model = make_model()
look(model)
if args.checkpointing != "off":
    checkpoint_layers(model)
if args.ddp != "off":
    model = distribute(model)
optimizer = OPTIMIZERS[args.optimizer](model.parameters())
try:
    train(model, optimizer) if args.task == "train" else infer(model.eval())
finally:
    look(model, optimizer)
    purposes.write()
if args.ending == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
