# Rule-based reasoning on a laptop: flan-t5-small, within an hour on two cores.
task: snlr
model: google/flan-t5-small
train: snlr:train
dev: snlr:val
dev_size: 800
generated_share: 0.9

warmup_problems: 10000
critic_problems: 1400
interact_problems: 600

learning_rate: 8e-4
batch_size: 16
trim_head: true
max_output: 48
beams: 4
critic_beams: 4
judge: steps
false_positive_rate: 0.05
