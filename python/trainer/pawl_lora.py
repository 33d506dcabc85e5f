"""Fine-tunes a model on Pawl's sft.jsonl with LoRA, merges the result, and prints its name for Pawl."""

import argparse
import json
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

ROW_VERSION = 1

Row = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pawl-lora", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="sft.jsonl, or a folder that holds it")
    parser.add_argument("--base", required=True, help="local/OWNER/REPO or local/FOLDER, with safetensors")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the merged model")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--epochs", type=float, default=2)
    parser.add_argument("--rank", type=int, default=8)
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--batch-size", type=int, default=4)
    return parser.parse_args()


def split_name(base: str) -> tuple[str, str]:
    """Where the weights are, and the `:QUANT` that the result keeps so that the gate compares like with like."""
    name = re.sub(r"^local/", "", base, flags=re.IGNORECASE)
    suffixed = None if Path(name).exists() else re.fullmatch(r"(.+)(:[\w-]+)", name)
    place, quantisation = suffixed.groups() if suffixed else (name, "")
    if place.lower().endswith("gguf"):
        sys.exit(f"{base} is a GGUF model, which cannot be trained. Name its safetensors folder or repository.")
    rooted = Path("/", place)
    return str(rooted) if not Path(place).exists() and rooted.exists() else place, quantisation


def read_lessons(data: Path) -> list[Row]:
    """One for each reply to learn, so that examples, results and failed calls are context and never targets."""
    path = data / "sft.jsonl" if data.is_dir() else data
    try:
        with path.open(encoding="utf-8-sig") as lines:
            rows = [json.loads(line) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read {path}: {error}")
    if not rows or any(not isinstance(row, dict) or "learn" not in row for row in rows):
        sys.exit(f'{path} should hold the rows that "pawl export sft" writes.')
    if any(row["version"] != ROW_VERSION for row in rows):
        sys.exit(f"{path} has rows of another version than {ROW_VERSION}. Upgrade pawl-lora.")
    return [
        {"prompt": row["messages"][:index], "completion": [row["messages"][index]], "tools": row["tools"] or None}
        for row in rows
        for index in row["learn"]
    ]


def tokenised(lesson: Row, tokenizer: Any) -> Row:
    def tokens(messages: list[Row], **options: bool) -> list[int]:
        return tokenizer.apply_chat_template(messages, tools=lesson["tools"], return_dict=False, **options)

    prompt = tokens(lesson["prompt"], add_generation_prompt=True)
    whole = tokens(lesson["prompt"] + lesson["completion"])
    return {"input_ids": whole, "completion_mask": [0] * len(prompt) + [1] * (len(whole) - len(prompt))}


def train(place: str, lessons: list[Row], options: argparse.Namespace) -> None:
    # Imported late, so that --help and bad input need not wait for them.
    import torch
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
    from trl import SFTConfig, SFTTrainer

    set_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(place)
    if any(lesson["tools"] for lesson in lessons) and "tools" not in str(tokenizer.chat_template):
        sys.exit(f'The chat template of {place} knows no tools. Export the rows with "--tools-as-text".')
    has_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported()
    trainer = SFTTrainer(
        model=AutoModelForCausalLM.from_pretrained(place, dtype=torch.bfloat16 if has_bf16 else torch.float32),
        processing_class=tokenizer,
        train_dataset=Dataset.from_list([tokenised(lesson, tokenizer) for lesson in lessons]),
        peft_config=LoraConfig(r=options.rank, lora_alpha=2 * options.rank, target_modules="all-linear"),
        args=SFTConfig(
            output_dir=str(options.out),
            num_train_epochs=options.epochs,
            learning_rate=options.learning_rate,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=options.batch_size,
            # The default would cut most trajectories short.
            max_length=None,
            completion_only_loss=True,
            bf16=has_bf16,
            gradient_checkpointing=torch.cuda.is_available(),
            dataloader_pin_memory=False,
            seed=options.seed,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        ),
    )
    trainer.train()
    trainer.model.merge_and_unload().to(torch.bfloat16).save_pretrained(options.out)
    tokenizer.save_pretrained(options.out)


def main() -> None:
    options = parse_arguments()
    place, quantisation = split_name(options.base)
    lessons = read_lessons(options.data)
    if options.out.exists() and (options.out.is_file() or any(options.out.iterdir())):
        sys.exit(f"{options.out} is not empty. Name a new folder.")
    with redirect_stdout(sys.stderr):
        print(f"Training {place} on {len(lessons)} replies")
        train(place, lessons, options)
    print(f"local/{options.out.resolve()}{quantisation}")


if __name__ == "__main__":
    main()
