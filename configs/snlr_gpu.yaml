# Rule-based reasoning on one GPU.
task: snlr
model: google/flan-t5-base
train: snlr:train
dev: snlr:val
dev_size: 2000
generated_share: 0.95

warmup_problems: 60000
critic_problems: 20000
interact_problems: 10000

learning_rate: 4e-4
batch_size: 32
save_steps: 1000
trim_head: true
max_output: 48
critic_beams: 4
judge: steps
false_positive_rate: 0.05
