"""What two pretrained sentence encoders make of each word. Only the fitting needs them."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from data_agent.glossary import tokens
from data_agent.planning.link.dictionary import translations

_WORK = Path(__file__).parents[1] / ".work"
_BILINGUAL, _ENGLISH = "paraphrase-multilingual-MiniLM-L12-v2", "all-mpnet-base-v2"
_BATCH = 256


def encoded(words: Sequence[str]) -> torch.Tensor:
    """The English encoder sees a Chinese word through its translations."""
    in_english = [word for word in words if word.isascii()]
    english = dict(zip(in_english, _encode(_ENGLISH, in_english), strict=True))

    def seen_in_english(word: str) -> np.ndarray:
        glosses = [word] if word.isascii() else translations(word)
        parts = [english[part] for gloss in glosses for part in tokens(gloss) if part in english]
        total = np.sum([*parts, np.zeros_like(english["the"])], axis=0)
        return total / (np.linalg.norm(total) or 1)

    return torch.tensor(np.hstack([_encode(_BILINGUAL, words), [*map(seen_in_english, words)]]))


def _encode(name: str, words: Sequence[str]) -> np.ndarray:
    """Kept on disk, since it takes minutes."""
    path = _WORK / f"{name}.pkl"
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    if new := sorted(set(words) - known.keys(), key=len):
        tokenizer = AutoTokenizer.from_pretrained(f"sentence-transformers/{name}")
        model = AutoModel.from_pretrained(f"sentence-transformers/{name}").eval()
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            with torch.inference_mode():
                totals = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
            known.update(zip(batch, torch.nn.functional.normalize(totals).half().numpy(), strict=True))
        _WORK.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(known))
    return np.array([known[word] for word in words], dtype=np.float32)
