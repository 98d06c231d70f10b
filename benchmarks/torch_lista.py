"""The network in PyTorch, as a practised user would write it, starting from a run's own weights."""

import math

import numpy as np
import torch
from torch.nn import functional

from shrinklab.models.common.lista.storage import design_of

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def tensor(values):
    return torch.as_tensor(np.asarray(values, np.float32), device=DEVICE)


class Lista(torch.nn.Module):
    """Either one orthogonal dictionary with plain layers, or the oblique network."""

    def __init__(self, run):
        super().__init__()
        design = design_of(run)
        self.frame, net, expansion = design.frame, design.trainable.network, design.trainable.expansion
        self.orthogonal = expansion is not None
        matrices = expansion.weights if expansion else (*net.blocks, net.decoder)
        self.matrices = torch.nn.ParameterList(tensor(each) for each in matrices)
        self.scalars = torch.nn.Parameter(tensor([np.log(net.steps), np.log(net.thresholds), net.momenta]))
        if expansion:
            self.sensing = tensor(expansion.to_block[:, 0])

    def forward(self, y):
        steps, thresholds = self.scalars[:2].exp()
        if self.orthogonal:
            (atoms,) = self.matrices
            block = atoms @ self.sensing
            pull, gram = y @ block.T, block @ block.T
            u = steps[0] * pull
            z = u - u.clamp(-thresholds[0], thresholds[0])
            for step, threshold in zip(steps[1:], thresholds[1:], strict=True):
                u = torch.addcmul(z, step, torch.addmm(pull, z, gram, alpha=-1))
                z = u - u.clamp(-threshold, threshold)
            return z @ atoms
        analysis, synthesis, decoder = self.matrices
        z = before = None
        for step, threshold, momentum in zip(
            steps, thresholds / math.sqrt(y.shape[1]), self.scalars[2], strict=True
        ):
            r = y if z is None else torch.addmm(y, z, synthesis, alpha=-1)
            u = (step * r) @ analysis.T - threshold * r.norm(dim=1, keepdim=True)
            if z is not None:
                u = u + z + momentum * (z if before is None else z - before)
            before, z = z, u.relu()
        return z @ decoder

    def decoder(self):
        """A function from raw measurements to signals, with constants folded into the weights."""
        frame = self.frame
        whitening = tensor(frame.whitening)
        if not self.orthogonal:
            linear = tensor(frame.linear)
            return lambda y: torch.addmm(linear[-1], y, linear[:-1]).add_(
                self(y @ whitening), alpha=frame.scale
            )
        steps, thresholds = self.scalars.detach()[:2].exp().tolist()
        atoms = self.matrices[0].detach()
        block = atoms @ self.sensing
        first, decoder, identity = whitening @ block.T, frame.scale * atoms, tensor(np.eye(len(atoms)))
        mixes = [identity - step * block @ block.T for step in steps]

        def decode(y):
            pull = y @ first
            z = functional.softshrink(steps[0] * pull, thresholds[0])
            for step, threshold, mix in zip(steps[1:], thresholds[1:], mixes[1:], strict=True):
                z = functional.softshrink(torch.addmm(pull, z, mix, beta=step), threshold)
            return z @ decoder

        return decode


class Trainer:
    """Fused Adam with cosine decay on the logarithm of the loss; on a GPU, each step is one CUDA graph."""

    def __init__(self, run, examples, batch, rates, compiled):
        self.model = model = Lista(run)
        self.first = [each.detach().clone() for each in model.parameters()]
        scaled = model.frame.examples(examples)
        self.y, self.x, self.batch = tensor(scaled.measurements), tensor(scaled.targets), batch
        self.rates = [rates.scalars, *[rates.blocks] * (len(model.matrices) - 1), rates.decoder]
        groups = [{"params": [each], "lr": tensor(0.0)} for each in (model.scalars, *model.matrices)]
        self.adam = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True, capturable=DEVICE == "cuda")
        self.loss = torch.compile(self._loss) if compiled else self._loss
        self.rows = torch.arange(batch, device=DEVICE)
        self.step = self._step
        if DEVICE == "cuda":
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(3):
                    self._step()
            torch.cuda.synchronize()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self._step()
            self.step = graph.replay

    def _loss(self, rows):
        return functional.mse_loss(self.model(self.y[rows]), self.x[rows]).log()

    def _step(self):
        self.adam.zero_grad()
        self.loss(self.rows).backward()
        atoms = self.model.matrices[0]
        with torch.no_grad():
            if self.model.orthogonal:
                atoms.grad -= atoms @ (atoms.grad.T @ atoms)
            self.adam.step()
            if self.model.orthogonal:
                atoms.copy_(torch.addmm(atoms, atoms, atoms.T @ atoms, beta=1.5, alpha=-0.5))

    def train(self, epochs):
        with torch.no_grad():
            for weights, first in zip(self.model.parameters(), self.first, strict=True):
                weights.copy_(first)
            for state in self.adam.state.values():
                for values in state.values():
                    values.zero_()
        batches = len(self.y) // self.batch
        for epoch in range(epochs):
            order = torch.randperm(len(self.y), device=DEVICE)
            for index in range(batches):
                share = (epoch * batches + index + 0.5) / (epochs * batches)
                pace = min(share / 0.03, 1) * 0.5 * (1 + math.cos(math.pi * share))
                for group, rate in zip(self.adam.param_groups, self.rates, strict=True):
                    group["lr"].fill_(pace * rate)
                self.rows.copy_(order[index * self.batch : (index + 1) * self.batch])
                self.step()
        self.model.scalars.sum().item()


def apply(decode, measurements, rows):
    """From and to NumPy, `rows` at a time."""
    with torch.no_grad():
        parts = [decode(part) for part in tensor(measurements).split(rows)]
        return (torch.cat(parts) if len(parts) > 1 else parts[0]).cpu().numpy()
