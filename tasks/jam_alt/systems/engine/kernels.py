"""Matrix products in the form that each device is quick at.

torch sends float32 products to a BLAS library, which repacks the large operand on every call and
may not use AVX-512. On x86, oneDNN takes that operand packed once, and is two to three times as
fast. These are the operators that torch's own compiler emits for a frozen model.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

_USUAL_ROWS = 32
# So many queries' attention weights stay in the processor's cache.
_QUERIES_AT_ONCE = 64
_NO_ACTIVATION: tuple[str, list[float], str] = ("none", [], "")
_UNIT_WINDOW = ([0, 0], [1, 1], [1, 1])  # padding, stride, dilation

Attention = Callable[[Tensor], Tensor]
"""From queries to what they attend to, both as (row, width)."""


def can_pack(tensor: Tensor) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    has_onednn: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return is_x86 and has_onednn and tensor.is_cpu and tensor.dtype == torch.float32


class FrozenLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight = weight.detach().to(dtype)
        self._bias = None if bias is None else bias.detach().to(dtype)
        if can_pack(self._weight):
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, _USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return functional.linear(x, self._weight, self._bias)
        product: Tensor = torch.ops.mkldnn._linear_pointwise.default(
            x, self._weight, self._bias, *_NO_ACTIVATION
        )
        return product


def by_head(x: Tensor, heads: int) -> Tensor:
    """From (row, width) to (head, row, head's width)."""
    return x.view(len(x), heads, -1).transpose(0, 1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Keys and values are by head. The mask, as (query, key), is added to the scores."""
    found = functional.scaled_dot_product_attention(
        by_head(queries, len(keys))[None], keys[None], values[None], mask
    )
    return found[0].transpose(0, 1).flatten(1)


def attention_over(keys: Tensor, values: Tensor, heads: int) -> Attention:
    """For keys and values, as (position, width), that many queries will read."""
    keys, values = by_head(keys, heads), by_head(values, heads)
    if can_pack(keys):
        return _PackedAttention(keys, values)
    return partial(attend, keys=keys.contiguous(), values=values.contiguous())


class _PackedAttention:
    """A product for each head is a 1×1 convolution with a group for each head."""

    def __init__(self, keys: Tensor, values: Tensor) -> None:
        self._heads, _, head_width = keys.shape
        self._keys = self._packed(keys * head_width**-0.5)
        self._values = self._packed(values.transpose(1, 2))

    def __call__(self, queries: Tensor) -> Tensor:
        if len(queries) > _QUERIES_AT_ONCE:
            return torch.cat([self(part) for part in queries.split(_QUERIES_AT_ONCE)])  # type: ignore[no-untyped-call]
        scores = self._product(queries, self._keys)
        weights = scores.view(len(queries), self._heads, -1).softmax(-1)
        return self._product(weights.flatten(1), self._values)

    def _packed(self, matrices: Tensor) -> Tensor:
        filters = matrices.flatten(0, 1)[:, :, None, None]
        usual_input = [1, self._heads * matrices.shape[2], 1, _USUAL_ROWS]
        packed: Tensor = torch.ops.mkldnn._reorder_convolution_weight(
            filters, *_UNIT_WINDOW, self._heads, usual_input
        )
        return packed

    def _product(self, rows: Tensor, packed: Tensor) -> Tensor:
        image = rows.view(1, 1, *rows.shape).permute(0, 3, 1, 2)
        product: Tensor = torch.ops.mkldnn._convolution_pointwise.default(
            image, packed, None, *_UNIT_WINDOW, self._heads, *_NO_ACTIVATION
        )
        return product.permute(0, 2, 3, 1).view(len(rows), -1)
