"""A GRU's pass over padded texts, compiled for a processor.

There PyTorch takes one place at a time, padding included, so a batch costs as much as if all its texts were
the longest. A baseline that is timed against others should not pay for that.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from paperlib.core.arrays import Array
from paperlib.core.compiling import compiled


def gru_states(gru: nn.GRU, inputs: Tensor, inside: Tensor) -> Tensor:
    """Return `gru(inputs)[0]` (texts, places, size), for one layer and one direction.

    `inside` (texts, places) says which places hold a word. They come first in each text, and the states at
    the other places mean nothing.
    """
    if inputs.device.type != "cpu":
        return gru(inputs)[0]
    input_weight, weight, input_bias, bias = gru.parameters()
    texts, places = inside.nonzero(as_tuple=True)
    drives = linear(inputs[texts, places], input_weight, input_bias)
    states = _Recurrence.apply(drives, weight, bias, (places == 0).numpy())
    return states.new_zeros(*inside.shape, gru.hidden_size).index_put_((texts, places), states)


class _Recurrence(torch.autograd.Function):
    """The states of words laid end to end, where `first` marks the first word of each text.

    Each of the three gates has a *drive*, linear in the word, and an *echo*, linear in the previous state.
    """

    @staticmethod
    def forward(context: Any, drives: Tensor, weight: Tensor, bias: Tensor, first: Array) -> Tensor:
        states, kept = _forward(drives.numpy(), weight.numpy(), bias.numpy(), first)
        context.save_for_backward(weight)
        context.kept, context.first = kept, first
        return torch.from_numpy(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (weight,) = context.saved_tensors
        gradients = _backward(gradient.contiguous().numpy(), weight.numpy(), context.kept, context.first)
        of_drives, of_echoes = (torch.from_numpy(values).flatten(1) for values in gradients)
        previous = torch.from_numpy(context.kept[:, 0])
        return of_drives, of_echoes.T @ previous, of_echoes.sum(dim=0), None


@compiled(nogil=True, error_model="numpy")
def _forward(drives: Array, weight: Array, bias: Array, first: Array) -> tuple[Array, Array]:
    """Return each word's state, and the five vectors of each word that `_backward` needs."""
    n_words, size = len(drives), weight.shape[1]
    states, kept = np.empty((n_words, size), drives.dtype), np.zeros((n_words, 5, size), drives.dtype)
    for word in range(n_words):
        previous = kept[word, 0]
        reset, update, new, new_echo = kept[word, 1:]
        if not first[word]:
            previous[:] = states[word - 1]
        drive, echo = drives[word].reshape(3, size), (weight @ previous + bias).reshape(3, size)
        for i in range(size):
            reset[i] = 1 / (1 + np.exp(-drive[0, i] - echo[0, i]))
            update[i] = 1 / (1 + np.exp(-drive[1, i] - echo[1, i]))
            new_echo[i] = echo[2, i]
            new[i] = np.tanh(drive[2, i] + reset[i] * new_echo[i])
            states[word, i] = (1 - update[i]) * new[i] + update[i] * previous[i]
    return states, kept


@compiled(nogil=True, error_model="numpy")
def _backward(gradient: Array, weight: Array, kept: Array, first: Array) -> tuple[Array, Array]:
    """Return the gradients of the drives and the echoes (words, 3, size), given the states' `gradient`."""
    n_words, size = gradient.shape
    of_drives = np.empty((n_words, 3, size), gradient.dtype)
    of_echoes = np.empty_like(of_drives)
    from_later = np.zeros(size, gradient.dtype)
    for word in range(n_words - 1, -1, -1):
        previous, reset, update, new, new_echo = kept[word]
        of_reset, of_update, of_new = of_drives[word]
        of_state = gradient[word] + from_later
        for i in range(size):
            of_new[i] = of_state[i] * (1 - update[i]) * (1 - new[i] ** 2)
            of_reset[i] = of_new[i] * new_echo[i] * reset[i] * (1 - reset[i])
            of_update[i] = of_state[i] * (previous[i] - new[i]) * update[i] * (1 - update[i])
        of_echoes[word] = of_drives[word]
        of_echoes[word, 2] *= reset
        from_later = of_state * update + of_echoes[word].ravel() @ weight
        if first[word]:
            from_later[:] = 0
    return of_drives, of_echoes
