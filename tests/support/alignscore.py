"""A checkpoint in AlignScore's layout, and a plain, slow statement of the metric."""

from statistics import fmean

import nltk
import torch
from nltk.tokenize.punkt import PunktParameters, save_punkt_params
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

BACKBONE = "FacebookAI/roberta-base"


def install_nltk_data(folder):
    """NLTK's own data can't be fetched everywhere. This is Punkt with two abbreviations, and three stop words."""
    parameters = PunktParameters()
    parameters.abbrev_types = {"dr", "mr"}
    (folder / "tokenizers/punkt_tab").mkdir(parents=True)
    nltk.data.path.insert(0, str(folder))
    save_punkt_params(parameters, str(folder / "tokenizers/punkt_tab/english"))
    (folder / "corpora/stopwords").mkdir(parents=True)
    (folder / "corpora/stopwords/english").write_text("a\nof\nthe\n")


class Original(torch.nn.Module):
    """roberta-base with random heads, run as the original runs it: padded to 512, with its vocabulary head."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.base_model = AutoModel.from_pretrained(BACKBONE)
        self.mlm_head = AutoModelForMaskedLM.from_pretrained(BACKBONE).lm_head
        self.bin_layer, self.tri_layer, self.reg_layer = (torch.nn.Linear(768, size) for size in (2, 3, 1))
        torch.nn.init.normal_(self.tri_layer.weight, std=1)  # so that different pairs get different scores
        self.tokenizer = AutoTokenizer.from_pretrained(BACKBONE)
        self.eval()

    def save(self, path):
        weights = self.state_dict() | {"base_model.embeddings.position_ids": torch.arange(514)[None]}
        torch.save({"epoch": 2, "state_dict": weights, "hyper_parameters": {"model": "roberta-base"}}, path)
        return path

    @torch.no_grad()
    def score(self, prediction, reference):
        sentences, claims = nltk.sent_tokenize(reference), nltk.sent_tokenize(prediction)
        size = max(len(sentences) // (len(reference.split()) // 350 + 1), 1)
        support = []
        for start in range(0, len(sentences), size):
            contexts = [" ".join(sentences[start : start + size])] * len(claims)
            inputs = self.tokenizer(
                contexts, claims, truncation="only_first", padding="max_length", max_length=512, return_tensors="pt"
            )
            output = self.base_model(**inputs)
            self.mlm_head(output.last_hidden_state)
            support.append(self.tri_layer(output.pooler_output).softmax(-1)[:, 0].tolist())
        return 100 * fmean(map(max, zip(*support, strict=True)))
