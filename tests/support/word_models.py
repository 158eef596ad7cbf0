"""DrQA and QANet in PyTorch, on padded batches, written from the papers' descriptions.

`tensors(get)` gives a model's tensors under spanmix's names, where `get` turns a parameter into
its value or its gradient.
"""

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

N_FEATURES = 96
WORD_BYTES = 16


def masked_softmax(scores, mask, dim):
    return scores.masked_fill(~mask, -torch.inf).softmax(dim)


def log_probabilities(start, end, mask):
    return torch.stack([start, end], 2).masked_fill(~mask[..., None], -torch.inf).log_softmax(1)


def affine(name, layer, get):
    return {f"{name}.{part}": get(value) for part, value in layer.named_parameters()}


class StackedLstm(nn.Module):
    def __init__(self, n_in, size, n_layers):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.LSTM(2 * size if i else n_in, size, bidirectional=True) for i in range(n_layers)
        )
        for name, value in self.named_parameters():
            if "bias_hh" in name:  # the second bias adds nothing
                value.requires_grad_(False).zero_()

    def forward(self, x, mask, rate, packs):
        """Without packing, the backward direction reads the padding first, as in DrQA's release."""
        x, outputs = x.transpose(0, 1), []
        for i, layer in enumerate(self.layers):
            x = F.dropout(x, rate) if i else x
            if packs:
                packed = pack_padded_sequence(x, mask.sum(1), enforce_sorted=False)
                x = pad_packed_sequence(layer(packed)[0])[0]
            else:
                x = layer(x)[0]
            outputs.append(x)
        return F.dropout(torch.cat(outputs, 2), rate).transpose(0, 1)

    def tensors(self, name, get, n_learned):
        found = {}
        for i, layer in enumerate(self.layers):
            for way, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
                base, weight = f"{name}.{i}.{way}", get(getattr(layer, f"weight_ih_{suffix}"))
                if i == 0 and n_learned < weight.shape[1]:
                    found[f"{base}.fixed_weight"] = weight[:, n_learned:]
                found[f"{base}.weight"] = weight if i else weight[:, :n_learned]
                found[f"{base}.bias"] = get(getattr(layer, f"bias_ih_{suffix}"))
                found[f"{base}.recurrent_weight"] = get(getattr(layer, f"weight_hh_{suffix}"))
        return found


class Drqa(nn.Module):
    DEFAULTS = {"hidden_size": 128, "layers": 3}
    DROPOUT, CLIP_NORM, BATCH = 0.4, 10, 32
    packs = True

    def __init__(self, word_size, hidden_size, layers):
        super().__init__()
        width = 2 * hidden_size * layers
        self.alignment = nn.Linear(word_size, word_size)
        self.passage = StackedLstm(2 * word_size + N_FEATURES, hidden_size, layers)
        self.question = StackedLstm(word_size, hidden_size, layers)
        self.pooling = nn.Linear(width, 1, bias=False)
        self.qa_outputs = nn.Linear(width, 2 * width)

    def optimizer(self, rate, decay):
        return torch.optim.Adamax(parameter_groups(self, decay), rate)

    def forward(self, passage, question, rate):
        p, q = F.dropout(passage["vectors"], rate), F.dropout(question["vectors"], rate)
        scores = self.alignment(p).relu() @ self.alignment(q).relu().mT
        aligned = masked_softmax(scores, question["mask"][:, None], 2) @ q
        p = torch.cat([aligned, p, passage["features"]], 2)
        p = self.passage(p, passage["mask"], rate, self.packs)
        q = self.question(q, question["mask"], rate, self.packs)
        pooled = (masked_softmax(self.pooling(q), question["mask"][..., None], 1) * q).sum(1)
        start, end = (p @ self.qa_outputs(pooled).unflatten(1, (2, -1)).mT).unbind(2)
        return log_probabilities(start, end, passage["mask"])

    def tensors(self, get):
        word_size = self.alignment.in_features
        found = self.passage.tensors("passage", get, word_size)
        found |= self.question.tensors("question", get, word_size)
        for name in ("alignment", "pooling", "qa_outputs"):
            found |= affine(name, getattr(self, name), get)
        return found


class Branch(nn.Module):
    def __init__(self, width, n_taps=0, n_heads=0):
        super().__init__()
        self.n_taps, self.n_heads = n_taps, n_heads
        self.norm, self.last = nn.LayerNorm(width), nn.Linear(width, width)
        if n_taps:
            self.taps = nn.Parameter(torch.randn(n_taps, width) / n_taps**0.5)
        else:
            self.first = nn.Linear(width, 3 * width if n_heads else width)

    def forward(self, x, mask):
        x = self.norm(x)
        if self.n_taps:  # as an image with the channels last, which saves transposing
            image, taps = (x * mask[..., None]).mT[:, :, None], self.taps.T[:, None, None]
            x = F.conv2d(image, taps, padding=(0, self.n_taps // 2), groups=len(taps))
            return self.last(x[:, :, 0].mT).relu()
        if not self.n_heads:
            return self.last(self.first(x).relu())
        q, k, v = self.first(x).unflatten(2, (3, self.n_heads, -1)).permute(2, 0, 3, 1, 4)
        x = F.scaled_dot_product_attention(q, k, v, mask[:, None, None])
        return self.last(x.transpose(1, 2).flatten(2))


class Blocks(nn.ModuleList):
    def __init__(self, width, n_heads, n_blocks, n_convolutions, n_taps):
        kinds = [(n_taps, 0)] * n_convolutions + [(0, n_heads), (0, 0)]
        super().__init__(
            nn.ModuleList(Branch(width, *kind) for kind in kinds) for _ in range(n_blocks)
        )

    def forward(self, x, mask, rate, layer_dropout):
        half = (x.shape[2] + 1) // 2
        frequencies = 1e-4 ** (torch.arange(half, dtype=x.dtype) / half)
        angles = torch.arange(x.shape[1])[:, None] * frequencies
        positions = torch.cat([angles.sin(), angles.cos()], 1)[:, : x.shape[2]]
        for i, block in enumerate(self):
            x = x + positions
            for j, branch in enumerate(block):
                absence = layer_dropout * (i * len(block) + j + 1) / (len(self) * len(block))
                if torch.rand(()) >= absence:
                    x = torch.add(x, F.dropout(branch(x, mask), rate), alpha=1 / (1 - absence))
        return x


class Qanet(nn.Module):
    DEFAULTS = {
        "hidden_size": 128,
        "attention_heads": 8,
        "embedding_blocks": 1,
        "embedding_convolutions": 4,
        "embedding_kernel": 7,
        "model_blocks": 7,
        "model_convolutions": 2,
        "model_kernel": 5,
        "character_size": 64,
        "character_filters": 200,
        "character_kernel": 5,
        "highway_layers": 2,
        "layer_dropout": 0.1,
    }
    DROPOUT, CLIP_NORM, BATCH = 0.1, 5, 25

    def __init__(self, word_size, hidden_size, attention_heads, layer_dropout, **sizes):
        super().__init__()
        width, n_filters = hidden_size, sizes["character_filters"]
        self.layer_dropout = layer_dropout
        self.letters = nn.Embedding(256, sizes["character_size"])
        self.filters = nn.Conv1d(sizes["character_size"], n_filters, sizes["character_kernel"])
        self.from_words = nn.Linear(word_size, width, bias=False)
        self.from_characters = nn.Linear(n_filters, width)
        self.highway = nn.ModuleList(
            nn.Linear(width, 2 * width) for _ in range(sizes["highway_layers"])
        )
        for part in ("embedding", "model"):
            shape = (sizes[f"{part}_{key}"] for key in ("blocks", "convolutions", "kernel"))
            self.add_module(f"{part}_encoder", Blocks(width, attention_heads, *shape))
        self.similarity = nn.Linear(width, 3, bias=False)
        self.from_attention = nn.Linear(4 * width, width)
        self.qa_outputs = nn.Linear(2 * width, 2, bias=False)

    def optimizer(self, rate, decay):
        return torch.optim.Adam(parameter_groups(self, decay), rate, (0.8, 0.999), 1e-7, fused=True)

    def encode(self, words, rate):
        """Each distinct spelling is convolved once; padding past a filter's width is left out."""
        responses = self.filters(self.letters(words["spellings"]).mT).relu()
        last_place = ((words["spellings"] > 0).sum(1) - self.filters.kernel_size[0]).clamp(min=0)
        is_real = torch.arange(responses.shape[2]) <= last_place[:, None]
        spelled = F.embedding(words["spelling"], (responses * is_real[:, None]).max(2).values)
        x = self.from_words(F.dropout(words["vectors"], rate))
        x = x + self.from_characters(F.dropout(spelled, rate / 2))
        for layer in self.highway:
            fresh, gate = layer(x).chunk(2, 2)
            x = torch.lerp(fresh.relu(), x, gate.sigmoid())
        return F.dropout(self.embedding_encoder(x, words["mask"], rate, self.layer_dropout), rate)

    def forward(self, passage, question, rate):
        c, q, mask = self.encode(passage, rate), self.encode(question, rate), passage["mask"]
        for_c, for_q, for_product = self.similarity.weight
        scores = (c @ for_c)[..., None] + (q @ for_q)[:, None] + (c * for_product) @ q.mT
        by_row = masked_softmax(scores, question["mask"][:, None], 2)
        by_column = masked_softmax(scores, mask[..., None], 1)
        a, b = by_row @ q, by_row @ (by_column.mT @ c)
        runs = [F.dropout(self.from_attention(torch.cat([c, a, c * a, c * b], 2)), rate)]
        for _ in range(3):
            runs.append(self.model_encoder(runs[-1], mask, rate, self.layer_dropout))
        start = torch.cat([runs[1], runs[2]], 2) @ self.qa_outputs.weight[0]
        end = torch.cat([runs[1], runs[3]], 2) @ self.qa_outputs.weight[1]
        return log_probabilities(start, end, mask)

    def tensors(self, get):
        found = {name: get(value) for name, value in self.named_parameters()}
        found["characters.embedding"] = found.pop("letters.weight")
        found["characters.weight"] = found.pop("filters.weight").permute(2, 0, 1).flatten(0, 1)
        found["characters.bias"] = found.pop("filters.bias")
        similarity = found["similarity.weight"].split(2)
        found["similarity.weight"], found["similarity.product_weight"] = similarity
        return found


def parameter_groups(model, decay):
    """Only matrices decay."""
    trained = [value for value in model.parameters() if value.requires_grad]
    return [
        {"params": [value for value in trained if value.dim() > 1], "weight_decay": decay},
        {"params": [value for value in trained if value.dim() == 1]},
    ]


MODELS = {"drqa": Drqa, "qanet": Qanet}
