"""Takes one step of TRL's own trainers on Pawl's exports, and prints what each was fed. Usage: MODEL FOLDER"""

import json
import sys
from contextlib import redirect_stdout

from datasets import load_dataset
from trl import DPOConfig, DPOTrainer, KTOConfig, KTOTrainer, SFTConfig, SFTTrainer

TRAINERS = {"sft": (SFTTrainer, SFTConfig), "dpo": (DPOTrainer, DPOConfig), "rl": (KTOTrainer, KTOConfig)}


def step(kind: str, model: str, folder: str) -> dict[str, object]:
    make_trainer, make_config = TRAINERS[kind]
    rows = load_dataset("json", data_files=f"{folder}/{kind}.jsonl", split="train", cache_dir=f"{folder}/cache")
    config = make_config(
        output_dir=f"{folder}/out",
        max_steps=1,
        max_length=2048,
        per_device_train_batch_size=2,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    trainer = make_trainer(model=model, args=config, train_dataset=rows)
    loss = trainer.train().training_loss
    fed = [ids for row in trainer.train_dataset for name, ids in row.items() if name.endswith("_ids")]
    return {"loss": loss, "text": "\n".join(trainer.processing_class.batch_decode(fed))}


with redirect_stdout(sys.stderr):
    found = {kind: step(kind, *sys.argv[1:]) for kind in TRAINERS}
print(json.dumps(found))
