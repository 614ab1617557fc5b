# Math word problems with a causal model, for one GPU with 16 GB or more. Never run, and untuned.
# The published training file includes ASDiv-A, which is for non-commercial use. For your own: train=FILE.
task: mwp
model: Qwen/Qwen2.5-1.5B-Instruct
train: svamp:train
generated_share: 0.85
varied_share: 0.4

warmup_problems: 30000
critic_problems: 20000
interact_problems: 10000

lora_rank: 16
learning_rate: 2e-4
batch_size: 16
gradient_checkpointing: true
save_steps: 500
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.05
