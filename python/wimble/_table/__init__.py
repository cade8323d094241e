"""The parts from which `wimble.dataset.LanceDataset` is put together."""
