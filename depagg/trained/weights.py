import sys  # (moved)

from depagg.merging import networks

sys.modules[__name__] = networks
