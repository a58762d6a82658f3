"""The paper's Transformer, with pre-normalised layers and rotary positions."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from harness.errors import InputError

from .batching import PAD
from .network import Network
from .training import Precision
from .translator import Count, Rate, Regimen, Share, Translator

_ROTARY_BASE = 100.0  # not the usual 10,000: a staff has dozens of symbols


@dataclass(slots=True)
class Memory:
    """What one attention looks at, as (row, head, place, feature)."""

    keys: Tensor
    values: Tensor

    def __add__(self, later: "Memory") -> "Memory":
        keys, values = (self.keys, later.keys), (self.values, later.values)
        return Memory(torch.cat(keys, 2), torch.cat(values, 2))


@dataclass(slots=True)
class Cache:
    """One decoder layer's memories."""

    source: Memory
    past: Memory | None = None


@dataclass(slots=True)
class State:
    caches: list[Cache]
    padding: Tensor
    place: int = 0


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width, bias=False)

    def memory(self, features: Tensor, turns: Tensor) -> Memory:
        keys, values = map(self._split, self.key_value(features).chunk(2, -1))
        return Memory(_rotated(keys, turns), values)

    def forward(self, features: Tensor, turns: Tensor, memory: Memory, mask: Tensor) -> Tensor:
        queries = self._split(self.query(features))
        queries = _rotated(queries, turns * queries.shape[-1] ** -0.5)
        # For rows this short, a CPU is several times slower in bfloat16 or with torch's own kernel.
        with torch.autocast(features.device.type, enabled=False):
            mixed = (queries @ memory.keys.mT + mask).softmax(-1) @ memory.values
        merged: Tensor = self.merge(mixed.transpose(1, 2).flatten(2))
        return merged

    def _split(self, features: Tensor) -> Tensor:
        heads = torch.unflatten(features, -1, (self.heads, -1)).transpose(1, 2)
        return heads.to(torch.float32, memory_format=torch.contiguous_format)


class Layer(nn.Module):
    """Self-attention and a feed-forward block. The decoder puts cross-attention between them."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def fed_forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.dropout(self.feed_forward(features))
        return features + change


class EncoderLayer(Layer):
    def forward(self, features: Tensor, turns: Tensor, padding: Tensor) -> Tensor:
        normed = self.norm(features)
        memory = self.attention.memory(normed, turns)
        features = features + self.dropout(self.attention(normed, turns, memory, padding))
        return self.fed_forward(features)


class DecoderLayer(Layer):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.cross_norm = nn.LayerNorm(width)
        self.cross = Attention(width, heads)

    def forward(
        self, features: Tensor, turns: Tensor, cache: Cache, future: Tensor, padding: Tensor
    ) -> Tensor:
        normed = self.norm(features)
        memory = self.attention.memory(normed, turns)
        cache.past = cache.past + memory if cache.past else memory
        features = features + self.dropout(self.attention(normed, turns, cache.past, future))
        normed = self.cross_norm(features)
        features = features + self.dropout(self.cross(normed, turns, cache.source, padding))
        return self.fed_forward(features)


class Transformer(Network[State]):
    def __init__(
        self, inputs: int, outputs: int, layers: int, width: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        self.head_width = width // heads
        self.source_embedding = nn.Embedding(inputs, width)
        self.target_embedding = nn.Embedding(outputs, width)
        self.encoder = nn.ModuleList(EncoderLayer(width, heads, dropout) for _ in range(layers))
        self.decoder = nn.ModuleList(DecoderLayer(width, heads, dropout) for _ in range(layers))
        self.encoder_norm = nn.LayerNorm(width)
        self.decoder_norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, outputs)
        for embedding in self.source_embedding, self.target_embedding:
            nn.init.normal_(embedding.weight, std=0.2)

    def encode(self, source: Tensor) -> State:
        turns = self._turns(0, source)
        padding = torch.where(source == PAD, -torch.inf, 0)[:, None, None]
        features = self.source_embedding(source)
        for layer in self.encoder:
            features = layer(features, turns, padding)
        features = self.encoder_norm(features)
        crosses = (layer.cross for layer in self.decoder if isinstance(layer, DecoderLayer))
        return State([Cache(cross.memory(features, turns)) for cross in crosses], padding)

    def decode(self, previous: Tensor, state: State) -> Tensor:
        turns, places = self._turns(state.place, previous), previous.shape[1]
        future = state.padding.new_full((places, state.place + places), -torch.inf)
        future = future.triu(state.place + 1)
        features = self.target_embedding(previous)
        for layer, cache in zip(self.decoder, state.caches, strict=True):
            features = layer(features, turns, cache, future, state.padding)
        state.place += places
        normed: Tensor = self.decoder_norm(features)
        return normed

    def _turns(self, first: int, symbols: Tensor) -> Tensor:
        """Complex numbers of length one, as (place, pair of features)."""
        places = torch.arange(first, first + symbols.shape[1], device=symbols.device)
        pairs = torch.arange(0, self.head_width, 2, device=symbols.device)
        return torch.exp(1j * places[:, None] * _ROTARY_BASE ** (-pairs / self.head_width))


def _rotated(heads: Tensor, turns: Tensor) -> Tensor:
    """Turn each pair of features by its place's angle, so that scores depend on distance."""
    pairs = torch.view_as_complex(torch.unflatten(heads, -1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2)


class System(Translator):
    def __init__(
        self,
        device: str = "cpu",
        layers: Count = 4,
        width: Count = 128,
        heads: Count = 4,
        dropout: Share = 0.0,
        steps: Count | None = None,
        batch_symbols: Count = 800,
        learning_rate: Rate = 0.002,
        patience: Count = 8,
        precision: Precision = "auto",
    ) -> None:
        if width % (2 * heads):
            raise InputError(
                f"Set width to a multiple of twice the heads, {2 * heads}, not {width}."
            )
        build = partial(Transformer, layers=layers, width=width, heads=heads, dropout=dropout)
        regimen = Regimen(steps, batch_symbols, learning_rate, patience, precision)
        super().__init__(build, regimen, device)
