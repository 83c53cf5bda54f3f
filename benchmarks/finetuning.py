"""SFT and then DPO of SmolLM2-135M on MeQSum, against its own `few_shot` on MEDIQA's questions."""

import archehr
from archehr.trials import SMALL_MODEL
from benchmarks.common import against, public

# The paper's learning rates are for a model 200 times the size, and its rank is slow on a CPU.
SFT = "learning_rate=5e-4 rank=8 alpha=16 dropout=0 max_length=320 validation=0.02 checkpoints=2"
DPO = "learning_rate=5e-5 max_length=320 checkpoints=2"


def main():
    training, scored = public("questions/train"), public("questions/dev")
    sft = archehr.finetune("interpret", SMALL_MODEL, "sft", training, options=SFT)
    dpo = archehr.finetune("interpret", sft.model, "dpo", training, cases="1001-1080", options=DPO)
    few_shot = archehr.run("interpret", scored, "few_shot", SMALL_MODEL, training)
    for name, adapter in {"sft": sft, "dpo": dpo}.items():
        against(name, archehr.run("interpret", scored, "zero_shot", adapter.model), few_shot=few_shot)
