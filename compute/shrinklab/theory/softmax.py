"""The softmax loss, whose response is averaged on the device."""

from dataclasses import dataclass

import numpy as np

from shrinklab.opencl import Device
from shrinklab.theory.losses import Response
from shrinklab.theory.scores import Scores, normal_points, square_root
from shrinklab.theory.steps import Array

_GPU_ITEMS = 32


@dataclass(frozen=True)
class Softmax:
    device: Device
    points: int = 4096
    """How many scores of each class are averaged over; a power of two, at least 64."""

    def targets(self, k: int) -> Array:
        return np.eye(k)

    def value(self, targets: Array, scores: Array) -> Array:
        shifted = scores - scores.max(axis=-1, keepdims=True)
        return np.asarray(np.log(np.exp(shifted).sum(axis=-1)) - (targets * shifted).sum(axis=-1))

    def gradient(self, targets: Array, scores: Array) -> Array:
        return np.asarray(self.curvature(targets, scores)[0] - targets)

    def curvature(self, targets: Array, scores: Array) -> tuple[Array, bool]:
        chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
        chances /= chances.sum(axis=-1, keepdims=True)
        return chances, True

    def response(self, scores: Scores, leverage: Array) -> Response:
        """The loss sees only each rival's lead over the true class, so the device works on those k - 1."""
        count, k = scores.mean.shape[:2]
        rivals, identity = k - 1, np.eye(k)
        leads = np.stack([np.delete(identity, label, axis=0) - identity[label] for label in range(k)])
        precision = np.linalg.inv(leads @ leverage @ leads.mT)
        device, items = self.device, _GPU_ITEMS if self.device.layout == "gpu" else 1
        with device.scope():
            sums = device.empty((count, k, items, 2 * rivals + 1, rivals))
            device.program(__package__, "softmax.cl", RIVALS=rivals)["average_pulls"](
                count * k,
                items,
                device.upload(leads @ scores.mean[..., None]),
                device.upload(square_root(leads @ scores.covariance @ leads.mT)),
                device.upload(precision),
                device.upload(normal_points(self.points, rivals)),
                self.points,
                sums,
            )
            averages = sums.read().sum(axis=2, dtype=np.float64) / self.points
        chance, square, solved = np.split(averages, [1, k], axis=2)
        slope = precision @ solved.mT
        return Response(
            -(chance @ leads)[:, :, 0], leads.mT @ square @ leads, leads.mT @ (slope + slope.mT) @ leads / 2
        )
