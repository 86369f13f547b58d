"""Fixed experience to learn from: demonstrations, and the data of offline RL. See docs/datasets.md."""

from infrastructure.datasets.dataset import Dataset, Step, concatenate
from infrastructure.datasets.recording import demonstrations, record_episodes
from infrastructure.datasets.sampler import DatasetSampler
from infrastructure.datasets.storage import load_dataset, save_dataset

__all__ = [
    "Dataset",
    "DatasetSampler",
    "Step",
    "concatenate",
    "demonstrations",
    "load_dataset",
    "record_episodes",
    "save_dataset",
]
