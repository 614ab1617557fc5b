# For --prompts, with the checks of an open-ended task. A small model asked for the whole answer again copies it.
revise: "{feedback}"
