"""Tiny models with random weights, of each kind that needs testing."""

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

WORDS = "<unk> <end> system user assistant the was a of and to his her she he with for why Why in after is not ? ."
TEMPLATE = (
    "{% for m in messages %}{{ m.role }} {{ m.content }} <end> {% endfor %}"
    "{% if add_generation_prompt %}assistant {% endif %}"
)


def tiny_tokenizer():
    words = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS.split())}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", chat_template=TEMPLATE)


def save_tiny_model(folder):
    """A Llama with a vocabulary of common words: it trains in moments, and its samples overlap the references."""
    tiny_tokenizer().save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(WORDS.split()), eos_token_id=1, **sizes)).save_pretrained(folder)
    return folder


SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The smallest that vLLM's CPU kernels take.
SIZES = {
    "hidden_size": 128,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
}
EXPERTS = {
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 128},
    "gpt_oss": {"num_local_experts": 4, "num_experts_per_tok": 2},
}
CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
)
# Each family's markers, its template, and what it writes before its answer.
REASONERS = {
    "opened": (["<think>", "</think>"], CHAT + "<think>\n{% endif %}", ["Let me see.</think>\n\n"]),
    "optional": (
        ["<think>", "</think>"],
        CHAT + "{% if not enable_thinking %}<think>\n\n</think>\n\n{% endif %}{% endif %}",
        ["<think>\n", "Let me see.</think>\n\n"],
    ),
    "channels": (
        ["<|start|>", "<|end|>", "<|channel|>", "<|message|>"],
        "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final{% endif %}"
        "<|message|>{{ m.content }}{{ '<|im_end|>' if m.role == 'assistant' and loop.last else '<|end|>' }}{% endfor %}"
        "{% if add_generation_prompt %}<|start|>assistant{% endif %}",
        ["<|channel|>analysis<|message|>Let me see.<|end|><|start|>assistant<|channel|>final<|message|>"],
    ),
}
QUESTION = [{"role": "user", "content": "Which organ pumps blood?"}]


def tokenizer_of(family=None):
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    if family:
        markers, tokenizer.chat_template, _ = REASONERS[family]
        tokenizer.add_tokens(markers, special_tokens=family == "channels")
    return tokenizer


def random_model(kind, seed=0, **settings):
    torch.manual_seed(seed)
    tokens = {"vocab_size": 49216, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
    return AutoModelForCausalLM.from_config(
        AutoConfig.for_model(kind, **tokens | SIZES | EXPERTS.get(kind, {}) | settings)
    )


def save_random(kind, folder, family=None, **settings):
    random_model(kind, **settings).save_pretrained(folder)
    tokenizer_of(family).save_pretrained(folder)
    return folder


def save_reasoner(family, folder):
    """A model that has learnt one reply by heart: a thought, and then an answer that is no JSON."""
    tokenizer, model = tokenizer_of(family), random_model("llama")
    prompt = tokenizer.apply_chat_template(
        QUESTION, add_generation_prompt=True, return_dict=False, enable_thinking=True
    )
    reply = [token for text in (*REASONERS[family][2], "The heart.<|im_end|>") for token in tokenizer.encode(text)]
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(40):
        optimizer.zero_grad()
        model(torch.tensor([prompt + reply]), labels=torch.tensor([[-100] * len(prompt) + reply])).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_gpt_oss(folder):
    """As gpt-oss is published: bfloat16, with the experts in MXFP4, two weights to a byte and 32 to a scale."""
    model = random_model("gpt_oss", head_dim=64).to(torch.bfloat16)
    model.config.quantization_config = {
        "quant_method": "mxfp4",
        "modules_to_not_convert": [
            "model.layers.*.self_attn",
            "model.layers.*.mlp.router",
            "model.embed_tokens",
            "lm_head",
        ],
    }
    model.config.architectures, model.config.dtype = ["GptOssForCausalLM"], torch.bfloat16
    weights = model.state_dict()
    for name in [name for name in weights if name.endswith(("experts.gate_up_proj", "experts.down_proj"))]:
        experts, inputs, outputs = weights.pop(name).shape
        weights[f"{name}_blocks"] = torch.randint(256, (experts, outputs, inputs // 32, 16), dtype=torch.uint8)
        weights[f"{name}_scales"] = torch.full((experts, outputs, inputs // 32), 120, dtype=torch.uint8)
    model.config.save_pretrained(folder)
    tokenizer_of("channels").save_pretrained(folder)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def save_papers_model(kind, folder):
    return save_gpt_oss(folder) if kind == "gpt_oss" else save_random(kind, folder)
