import torch
import transformers

config = transformers.GPT2Config(attn_implementation="eager")
model = transformers.GPT2LMHeadModel(config).cuda()
optimizer = torch.optim.AdamW(model.parameters())


def step(rows):
    batch = torch.randint(0, config.vocab_size, (rows, 1024)).cuda()
    model(batch, labels=batch).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


# The last batch is too large for a device of 16 GiB.
for rows in [2, 2, 3, 4, 8]:
    step(rows)
