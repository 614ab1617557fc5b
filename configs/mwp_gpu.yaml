# Math word problems on one GPU with 16 GB or more: the mwp_cpu recipe, with a larger model and more problems.
# The published training file includes ASDiv-A, which is for non-commercial use. For your own: train=FILE.
task: mwp
model: google/flan-t5-large
train: svamp:train
generated_share: 0.85
varied_share: 0.4

warmup_problems: 100000
critic_problems: 40000
interact_problems: 20000
interact_rounds: 2

learning_rate: 2e-4
batch_size: 32
dropout: true
save_steps: 1000
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.05
