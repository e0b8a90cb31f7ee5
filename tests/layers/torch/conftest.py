import torch

# Its threads spin while they wait for each other, which makes small calls crawl on busy cores.
torch.set_num_threads(1)
