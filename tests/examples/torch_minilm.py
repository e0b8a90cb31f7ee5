"""MiniLM in PyTorch's own functions, on the checkpoint's names."""

from typing import Any

import torch.nn.functional as F


def features(state: dict[str, Any], tokens: Any, is_token: Any) -> Any:
    def pair(name: str) -> Any:
        return state[f"{name}.weight"], state[f"{name}.bias"]

    def norm(x: Any, name: str) -> Any:
        return F.layer_norm(x, x.shape[-1:], *pair(f"{name}.LayerNorm"), 1e-12)

    x = F.embedding(tokens, state["embeddings.word_embeddings.weight"])
    x = x + state["embeddings.token_type_embeddings.weight"][0]
    x = norm(x + state["embeddings.position_embeddings.weight"][: x.shape[1]], "embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(6)):
        heads = (
            F.linear(x, *pair(f"{layer}.attention.self.{name}")).unflatten(2, (12, -1))
            for name in ("query", "key", "value")
        )
        y = F.scaled_dot_product_attention(
            *(own.transpose(1, 2) for own in heads), is_token[:, None, None]
        )
        y = F.linear(y.transpose(1, 2).flatten(2), *pair(f"{layer}.attention.output.dense"))
        x = norm(x + y, f"{layer}.attention.output")
        y = F.gelu(F.linear(x, *pair(f"{layer}.intermediate.dense")))
        x = norm(x + F.linear(y, *pair(f"{layer}.output.dense")), f"{layer}.output")
    return x
