# Math word problems on a laptop: flan-t5-small, within an hour on two cores.
# The published training file includes ASDiv-A, which is for non-commercial use. For your own: train=FILE.
task: mwp
model: google/flan-t5-small
train: svamp:train
generated_share: 0.75
varied_share: 0.4

warmup_problems: 21000
critic_problems: 8000
interact_problems: 3000

learning_rate: 6e-4
batch_size: 24
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.05
