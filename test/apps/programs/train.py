# SPDX-License-Identifier: GPL-2.0-or-later
"""Data-parallel training of a small network on the CPU."""

import os

import torch

torch.distributed.init_process_group("gloo")
torch.manual_seed(1)
layers = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))
model = torch.nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
inputs = torch.randn(2048, 256)
for _ in range(10 * int(os.environ["WORK"])):
    optimizer.zero_grad()
    loss = (model(inputs) - inputs[:, :1]).square().mean()
    loss.backward()
    optimizer.step()
if torch.distributed.get_rank() == 0:
    print(f"result loss {loss.item():.2f}")
