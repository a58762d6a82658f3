"""Whisper's forward passes, over the rows of many searches at once."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from whisper.model import Whisper

from .history import History
from .kernels import Attention, FrozenLinear, attention_over


class Window:
    """Thirty seconds of audio, as each decoder layer attends to it."""

    def __init__(self, layers: Sequence[Attention]) -> None:
        self.layers = layers


class Rows(NamedTuple):
    """One search's part of a forward pass."""

    tokens: Sequence[int]
    positions: Sequence[int]
    history: History
    window: Window


class Network:
    def __init__(self, model: Whisper, dtype: torch.dtype) -> None:
        """The model's linear layers are replaced, so that its weights are held only once."""
        _freeze_linear_layers(model, dtype)
        self._encoder, self._decoder, self._dims = model.encoder, model.decoder, model.dims
        self._dtype = dtype
        self._embedding: Tensor = model.decoder.token_embedding.weight
        self._output = FrozenLinear(self._embedding, None, dtype)

    def encode(self, mel: Tensor) -> Tensor:
        """From (band, frame) to (position, width)."""
        encoder = self._encoder
        x = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mel))))
        x = (x.T + encoder.positional_embedding).to(self._dtype).contiguous()
        for block in encoder.blocks:
            normed = block.attn_ln(x)
            x += block.attn.out(_attention(block.attn, normed)(block.attn.query(normed)))
            x += block.mlp(block.mlp_ln(x))
        features: Tensor = encoder.ln_post(x)
        return features

    def window(self, features: Tensor) -> Window:
        return Window([_attention(block.cross_attn, features) for block in self._decoder.blocks])

    def prefill(self, tokens: Sequence[int], window: Window) -> tuple[Tensor, History]:
        """The states of a prompt's tokens, and their keys and values."""
        like = self._embedding.new_empty(self._dims.n_text_state, dtype=self._dtype)
        history = History.for_prompt(
            len(tokens), self._dims.n_text_layer, self._dims.n_text_head, like
        )
        return self.states([Rows(tokens, range(len(tokens)), history, window)]), history

    def states(self, parts: Sequence[Rows]) -> Tensor:
        """The decoder's output for each row. Neighbours with one window read it together."""
        tokens = [token for part in parts for token in part.tokens]
        positions = [position for part in parts for position in part.positions]
        x = self._embedding[tokens] + self._decoder.positional_embedding[positions]
        x = x.to(self._dtype)
        for layer, block in enumerate(self._decoder.blocks):
            x += _self_attention(block.attn, block.attn_ln(x), parts, layer)
            x += _cross_attention(block.cross_attn, block.cross_attn_ln(x), parts, layer)
            x += block.mlp(block.mlp_ln(x))
        states: Tensor = self._decoder.ln(x)
        return states

    def logits(self, states: Tensor) -> Tensor:
        return self._output.forward(states).float()


def _freeze_linear_layers(module: nn.Module, dtype: torch.dtype) -> None:
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, FrozenLinear(child.weight, child.bias, dtype))
        else:
            _freeze_linear_layers(child, dtype)


def _attention(module: Any, source: Tensor) -> Attention:
    return attention_over(module.key(source), module.value(source), module.n_head)


def _self_attention(module: Any, x: Tensor, parts: Sequence[Rows], layer: int) -> Any:
    sizes = [len(part.tokens) for part in parts]
    queries = module.query(x).split_with_sizes(sizes)
    stacked = torch.stack([module.key(x), module.value(x)]).view(2, len(x), module.n_head, -1)
    news = stacked.transpose(1, 2).split_with_sizes(sizes, 2)
    found = [
        part.history.attend(layer, query, new)
        for part, query, new in zip(parts, queries, news, strict=True)
    ]
    return module.out(torch.cat(found))


def _cross_attention(module: Any, x: Tensor, parts: Sequence[Rows], layer: int) -> Any:
    queries, found, start = module.query(x), [], 0
    for window, neighbours in groupby(parts, key=lambda part: part.window):
        end = start + sum(len(part.tokens) for part in neighbours)
        found.append(window.layers[layer](queries[start:end]))
        start = end
    return module.out(torch.cat(found))
