# What `refiner demo` trains: a few minutes on two cores, on generated problems alone.
task: mwp
model: google/flan-t5-small
generated_share: 1
simple: true
dev_size: 150
unfamiliar_size: 150

warmup_problems: 1800
critic_problems: 700
interact_problems: 400

learning_rate: 8e-4
batch_size: 12
save_steps: 100
trim_head: true
max_output: 24
beams: 4
critic_beams: 4
false_positive_rate: 0.3
