"""The texts on which the tokenizer must equal Hugging Face's, and digests of the latter's output.

Version 1.0 of `tokenizers` gives no offsets, so the digests come from an earlier one:

    pip install tokenizers==0.23.3
    python tests/support/tokenizer_reference.py $SPANMIX_DATA > tests/support/tokenizer_digests.json
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path
from unicodedata import ucd_3_2_0

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

CORPORA = [
    "squad/train-v1.1-part.json",
    "squad/dev-v1.1-rebuilt.json",
    "squad/dev-v2.0-rebuilt.json",
    "xquad/xquad.en.json",
    "xquad/xquad.zh.json",
]
RECLASSIFIED = "\u166d\u1734\u1885\u1886"  # since Unicode 8, whose categories `tokenizers` holds


def real_text(data, case):
    """The contexts of SQuAD and XQuAD, and one of BERT's vocabularies."""
    contexts = {
        paragraph["context"]
        for name in CORPORA
        for article in json.loads((data / name).read_text())["data"]
        for paragraph in article["paragraphs"]
    }
    return sorted(contexts), (data / f"bert-vocab/bert-base-{case}-vocab.txt").read_text()


def every_character():
    """Each character of Unicode 3.2, alone and within a word, and a vocabulary of them all."""
    characters = [
        c
        for c in map(chr, range(1, 0x30000))
        if ucd_3_2_0.category(c) not in ("Cn", "Cs") and c not in RECLASSIFIED
    ]
    entries = [c for c in characters if ucd_3_2_0.category(c)[0] not in "CZ"]
    lines = ["[UNK]", "[CLS]", "[SEP]", *entries, *("##" + c for c in entries)]
    rows = (characters[i : i + 16] for i in range(0, len(characters), 16))
    return [" ".join(f"a{c}b {c}" for c in row) for row in rows], "\n".join(lines)


def hugging_face(vocabulary_path, case):
    tokenizer = Tokenizer(models.WordPiece(str(vocabulary_path), max_input_chars_per_word=100))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=case == "uncased")
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def digest(offsets):
    """Of a list of (start, end) for each context."""
    return hashlib.sha256(json.dumps(offsets).encode()).hexdigest()


def main():
    digests = {}
    for case in ("uncased", "cased"):
        texts = {"real": real_text(Path(sys.argv[1]), case), "characters": every_character()}
        for name, (contexts, vocabulary) in texts.items():
            with tempfile.NamedTemporaryFile("w") as file:
                Path(file.name).write_text(vocabulary)
                tokenizer = hugging_face(file.name, case)
            digests[f"{name} {case}"] = digest([tokenizer.encode(c).offsets for c in contexts])
    print(json.dumps(digests, indent=2))


if __name__ == "__main__":
    main()
