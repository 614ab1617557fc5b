# GSM8K with two adapters on one causal model, for a GPU with bf16 and 40 GB or more. Never run, and untuned.
task: gsm8k
model: Qwen/Qwen2.5-7B-Instruct
train: gsm8k:train
dev_size: 500

warmup_problems: 7000
critic_problems: 14000
interact_problems: 7000

lora_rank: 16
lora_dropout: 0.05
learning_rate: 1e-4
batch_size: 8
accumulation: 2
gradient_checkpointing: true
save_steps: 200
max_output: 320
