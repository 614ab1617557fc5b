# A whole run for examples/my_task.py, on generated problems.
task: examples/my_task.py:MyTask
model: google/flan-t5-small
generated_share: 1
dev_size: 150

warmup_problems: 1200
critic_problems: 1000
interact_problems: 200

learning_rate: 8e-4
batch_size: 12
trim_head: true
max_output: 40
beams: 4
critic_beams: 4
