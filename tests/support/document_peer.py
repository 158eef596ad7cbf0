"""The document head in PyTorch, with its gradients left to autograd.

document_peer.py MODEL STORY OUTPUT takes five steps on a story that fits one segment and whose
words are single tokens. It prints the losses and gradient norms, and saves the head's weights.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, layer_norm, logsigmoid
from transformers import AutoModel, AutoTokenizer

folder, story, output = sys.argv[1:]
document = json.loads(Path(story).read_text())["document"]
words = [document["text"][start:end] for start, end in document["words"]]
bounds = [*document["sentences"], len(words)]
sentences = list(zip(bounds, bounds[1:], strict=False))
sentence_of = [s for s, (start, end) in enumerate(sentences) for _ in range(start, end)]
head = {
    name.removeprefix("document_head.").replace("document_tasks.s.", "own."): (name, tensor)
    for name, tensor in load_file(Path(folder, "model.safetensors")).items()
    if name.startswith("document")
}
w = {key: tensor.requires_grad_() for key, (_, tensor) in head.items()}


def linear(name, x):
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]


def word_range(span):
    starts, ends = zip(*document["words"], strict=True)
    return starts.index(span[0]), ends.index(span[1])


gold = {word_range(m["span"]): m["entity"] for m in document["mentions"]}
bridged = {word_range(b["anaphor"]): gold[word_range(b["antecedent"])] for b in document["bridges"]}


def quotations():
    numbers, count, is_open = [], 0, False
    for word in words:
        if word == '"':
            is_open = not is_open
            count += is_open
        numbers.append(count if is_open else 0)
    return numbers


def hash_bit(word):
    value = 2166136261
    for character in word.lower():
        value = (value ^ ord(character)) * 16777619 % 2**32
    return (value ^ value >> 16) % 256


@dataclass
class Candidate:
    first: int
    last: int
    logit: torch.Tensor
    vector: torch.Tensor
    head: int

    def __post_init__(self):
        self.forms = [word.lower() for word in words[self.first : self.last + 1]]
        self.bits = {hash_bit(form) for form in self.forms}
        self.quotation = quotations()[self.head]
        self.is_name = words[self.head].istitle() and self.head not in bounds


def one_of(value, upper_bounds):
    index = sum(value > bound for bound in upper_bounds)
    return [i == index for i in range(len(upper_bounds) + 1)]


def features(a, b, apart):
    gap, shared = a.first - b.last - 1, len(a.bits & b.bits)
    both_quoted, names = bool(a.quotation and b.quotation), a.is_name and b.is_name
    return [
        *one_of(apart, [1, 2, 3, 4, 8, 16, 32, 64, 128]),
        *one_of(sentence_of[a.first] - sentence_of[b.first], [0, 1, 2, 4, 8, 16]),
        *(gap == n for n in range(3)),
        *(both_quoted and hot for hot in one_of(a.quotation - b.quotation, [0, 1, 2])),
        a.quotation > 0 == b.quotation,
        b.quotation > 0 == a.quotation,
        *(gap < 0, a.first == b.first, a.last == b.last),
        *(a.forms == b.forms, a.forms[0] == b.forms[0], a.forms[-1] == b.forms[-1]),
        words[a.head].lower() == words[b.head].lower(),
        *(hash_bit(words[a.head]) in b.bits, hash_bit(words[b.head]) in a.bits),
        *(shared / len(a.bits), shared / len(b.bits), a.bits <= b.bits),
        *(names, names and shared > 0),
    ]


def span_logits(x):
    as_first, as_last, before, after, inside = linear("spans.projection", x).chunk(5, 1)
    logits = {}
    for start, end in sentences:
        for i in range(start, end):
            for j in range(i, end):
                hidden = as_first[i] + as_last[j] + inside[i : j + 1].mean(0)
                hidden = hidden + w["own.spans.widths"][j - i]
                hidden = hidden + (before[i - 1] if i > start else 0)
                hidden = hidden + (after[j + 1] if j + 1 < end else 0)
                logits[i, j] = gelu(hidden) @ w["own.spans.output"] - 4
    return logits


def select(logits):
    for start, end in sentences:
        chosen = [span for span in gold if start <= span[0] < end]
        for i, j in sorted(logits, key=logits.get, reverse=True):
            crosses = any(i < a <= j < b or a < i <= b < j for a, b in chosen)
            has_room = len(chosen) < min(end - start, 2 + (end - start) // 2)
            is_likely = start <= i < end and logits[i, j] > -3
            if is_likely and has_room and not crosses and (i, j) not in chosen:
                chosen.append((i, j))
        yield from sorted(chosen, key=lambda span: (span[0], -span[1]))


def candidate(x, i, j, logit):
    attention = (x[i : j + 1] @ w["mentions.attention"]).softmax(0)
    hidden = linear("mentions.linear", torch.cat([x[i], x[j], attention @ x[i : j + 1]]))
    hidden = gelu(hidden + w["own.mentions.widths"][min(j - i, 7)])
    vector = layer_norm(hidden, hidden.shape, w["mentions.norm.weight"], w["mentions.norm.bias"])
    return Candidate(i, j, logit, vector, i + int(attention.argmax()))


def link_score(kind, a, b, apart):
    query, own, _, as_anaphor, _ = linear(f"{kind}.projection", a.vector).chunk(5)
    _, other, key, _, as_antecedent = linear(f"{kind}.projection", b.vector).chunk(5)
    products = torch.cat([query * key, own * other]).view(8, 32).sum(1) / math.sqrt(32)
    inputs = torch.cat([products, torch.tensor(features(a, b, apart))])
    hidden = inputs @ w[f"{kind}.inputs"] + as_anaphor + as_antecedent + w[f"own.{kind}.bias"]
    score = gelu(hidden) @ w[f"own.{kind}.output"] + a.vector @ w[f"own.{kind}.anaphor"]
    prior = {"coref": -6, "bridging": -8}[kind]
    return score + products.sum() + logsigmoid(a.logit) + logsigmoid(b.logit) + prior


def link_loss(kind, candidates, index):
    anaphor, earlier = candidates[index], candidates[:index]
    entities = [gold.get((c.first, c.last), "false") for c in earlier]
    span = anaphor.first, anaphor.last
    if kind == "bridging" and span not in bridged and gold.get(span) in entities:
        return 0
    target = (gold if kind == "coref" else bridged).get(span)
    scores = [link_score(kind, anaphor, c, index - j) for j, c in enumerate(earlier)]
    scores = torch.stack([*scores, torch.tensor(0.0)])
    is_right = torch.tensor([*(entity == target for entity in entities), target not in entities])
    return scores.logsumexp(0) - scores[is_right].logsumexp(0)


def summed_loss(logits, labels):
    return binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum")


def loss_of(states):
    cases = [
        4 * (i in bounds) + (0 if word.islower() else 1 if word.istitle() else 3)
        for i, word in enumerate(words)
    ]
    x = states[1:-1] + w["cases"][cases]
    labels = torch.zeros(len(words), 2)
    for trigger in document["triggers"]:
        labels[word_range(trigger["span"])[0], int(trigger["layer"] == "sluice")] = 1
    triggers = linear("triggers.output", gelu(linear("triggers.hidden", x))) - 6
    logits = span_logits(x)
    loss = 4 * summed_loss(triggers, labels)
    loss += summed_loss(torch.stack([*logits.values()]), torch.tensor([s in gold for s in logits]))
    candidates = [candidate(x, i, j, logits[i, j]) for i, j in select(logits)]
    for kind in ("coref", "bridging"):
        loss += sum(link_loss(kind, candidates, i) for i in range(1, len(candidates)))
    return loss / 32, len(candidates) - len(gold)


torch.set_num_threads(1)
encoder = AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
ids = AutoTokenizer.from_pretrained(folder)(document["text"], return_tensors="pt")["input_ids"]
assert ids.shape[1] == len(words) + 2
weights = [*encoder.parameters(), *w.values()]
optimizer = torch.optim.AdamW(weights, lr=1e-3, weight_decay=0)
result = {"loss": [], "gradient_norm": [], "false_candidates": 0}
for _ in range(5):
    optimizer.zero_grad()
    loss, n_false = loss_of(encoder(ids).last_hidden_state[0])
    loss.backward()
    result["loss"].append(loss.item())
    result["gradient_norm"].append(torch.nn.utils.clip_grad_norm_(weights, 1).item())
    result["false_candidates"] += n_false
    optimizer.step()
save_file({name: tensor.detach() for name, tensor in head.values()}, output)
print(json.dumps(result))
