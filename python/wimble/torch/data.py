"""pylance's PyTorch loaders, none of which is supported."""

from wimble._unsupported import Unsupported

_ADVICE = "give PyTorch's DataLoader a wimble.sampler.RowSampler"

LanceDataset = Unsupported("torch.data.LanceDataset", advice=_ADVICE)
SafeLanceDataset = Unsupported("torch.data.SafeLanceDataset", advice=_ADVICE)
TensorDataset = Unsupported("torch.data.TensorDataset", advice=_ADVICE)
get_safe_loader = Unsupported("torch.data.get_safe_loader", advice=_ADVICE)
